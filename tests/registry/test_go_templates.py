import pytest

from chandlery.adapters.go_templates.sandbox import SANDBOX
from chandlery.contract.errors import RefusedError

ROW = {"uid": "Oak", "url": "https://a.io:8/x", "json": '{"a": {"b": [1, 2]}}', "n": "3", "e": ""}


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ('{{ .uid | lower }}-{{ .absent | default "s" }}', "oak-s"),
        ("{{ .absent }}", "<no value>"),
        ('{{ toHost .url }} {{ toHost "a.io:8" }} {{ toHost "u:p@[::1]:8" }}', "a.io a.io ::1"),
        ('{{ repeat 70 "a" | trunc63 | len }}', "63"),
        ('{{ sha1sum "abc" }}', "a9993e364706816aba3e25717850c26c9cd0d89d"),
        ("{{ range (fromJson .json).a.b }}{{ . }},{{ end }}", "1,2,"),
        ('{{ fromJson "{oops" | len }}', "0"),
        ('{{ dict "id" .uid "sso" (fromJson .json).sso | toJson }}', '{"id":"Oak","sso":null}'),
        ("{{ list .absent 1 | mustToRawJson }} {{ (fromJson .json).x | toJson }}", "[null,1] null"),
        ('{{ eq .absent "a" }} {{ ne (fromJson .json).x true }} {{ eq .x .y }}', "false true true"),
        ('{{ eq .uid .absent "Elm" "Oak" }} {{ ne 1 1 }} {{ .uid | eq "Oak" }}', "true false true"),
        ("{{ eq nil .x }} {{ eq (list) nil }} {{ eq 1.5 1.5 }}", "true false true"),
        ('{{ if eq .e "" }}none{{ else }}some{{ end }} {{ ternary "a" "b" true }}', "none a"),
        ('{{ $x := add .n 2 }}{{ mul $x 2 | max 4 }} {{ printf "%05s" .uid }}', "10 00Oak"),
        (
            '{{ .uid | b64enc }} {{ list 1 2 | join "+" | urlquery }} {{ quote .uid }}',
            'T2Fr 1%2B2 "Oak"',
        ),
    ],
)
def test_what_go_and_sprig_would_give(source, text):
    assert SANDBOX.render([source], ROW) == [text]


@pytest.mark.parametrize(
    ("operands", "cause"),
    [(".n 3", "incompatible"), ("1 true", "incompatible"), ("(list) (list)", "non-comparable")],
)
@pytest.mark.parametrize("function", ["eq", "ne"])
def test_what_go_would_refuse_to_compare(function, operands, cause):
    with pytest.raises(RefusedError, match=cause):
        SANDBOX.render([f"{{{{ {function} {operands} }}}}"], ROW)


def test_one_string_cannot_change_what_the_next_sees():
    assert SANDBOX.render(['{{ $_ := set . "uid" "x" }}', "{{ .uid }}"], ROW) == ["", "Oak"]


@pytest.mark.parametrize(
    "name", ["env", "expandenv", "getHostByName", "now", "randAlpha", "uuidv4", "genCA", "randInt"]
)
def test_nothing_reads_the_machine_or_differs_between_passes(name):
    assert [bool(error) for error in SANDBOX.check_syntax(["{{ .a }}", f"{{{{ {name} }}}}"])] == [
        False,
        True,
    ]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("{{ range 1000000000 }}{{ end }}", "iteration"),
        ('{{ define "a" }}{{ template "a" }}{{ end }}{{ template "a" }}', "depth"),
        ('{{ repeat 2000000 "a" }}', "output"),
        ('{{ $x := repeat 900000000 "ab" }}', "memory"),
        (
            '{{ $x := repeat 900000 "a" }}{{ range 4000 }}{{ $_ := swapcase $x }}{{ end }}',
            "seconds",
        ),
    ],
)
def test_a_template_that_runs_away_fails_alone(source, cause):
    with pytest.raises(RefusedError, match=cause):
        SANDBOX.render([source], ROW)
    assert SANDBOX.render(["{{ .uid }}"], ROW) == ["Oak"]
