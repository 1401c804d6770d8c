import json
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chandlery.adapters.tools import KUBERNETES, ensure_installed
from chandlery.contract.documents import from_yaml, to_yaml
from chandlery.contract.errors import RefusedError
from chandlery.contract.rules.diffs import build_merge_patch
from tests.helpers.catalog import merged

_PLAIN = st.booleans() | st.integers() | st.text(max_size=8)
_KEYS = st.sampled_from(["a", "on", "1", "null", "2026-01-01"])
DOCUMENTS = st.dictionaries(_KEYS, _PLAIN | st.dictionaries(_KEYS, _PLAIN | st.lists(_PLAIN)))


@given(DOCUMENTS)
def test_what_is_shown_as_yaml_reads_back_the_same(document):
    assert from_yaml(to_yaml([document])) == document


@given(DOCUMENTS, DOCUMENTS)
def test_a_merge_patch_turns_one_document_into_the_other(before, after):
    same_shape = {
        k: v for k, v in before.items() if isinstance(v, dict) or not isinstance(after.get(k), dict)
    }
    assert merged(same_shape, build_merge_patch(same_shape, after)) == after


def test_a_merge_patch_tells_one_from_true_and_ignores_the_order_of_keys():
    assert build_merge_patch({"a": [{"b": 1}]}, {"a": [{"b": True}]}) == {"a": [{"b": True}]}
    assert build_merge_patch({"a": [{"b": 1, "c": 2}]}, {"a": [{"c": 2, "b": 1}]}) == {}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a: &x [1]\nb: *x", "Line 2: aliases"),
        ("a: " + "[" * 5000, "nests over 16"),
        ("a: " + "x" * 50_000, "at most 50000"),
        ("a: 1\n---\nb: 2", "exactly one"),
        ("- a", "exactly one"),
        ('a: !!int ""', "cannot be read"),
        ('a: "\\UFFFFFFFF"', "cannot be read"),
        ("a: .nan", "cannot be read"),
        ("a: !!binary aGk=", "cannot be read"),
        ("a: !!bool maybe", "cannot be read"),
        ('a: "\\ud800"', "cannot be read"),
        ("a: \x00", "cannot be read"),
        ("a: !!python/name:os.system", "Line 1"),
        ("a: !!map b", "Line 1"),
        ("[a]: b", "must be plain"),
    ],
    ids=lambda value: value[:16],
)
def test_yaml_that_json_cannot_hold_is_refused_with_its_cause(text, cause):
    with pytest.raises(RefusedError, match=cause):
        from_yaml(text)


def test_keys_and_dates_stay_text():
    assert from_yaml("on: 2026-01-01\n1: 2") == {"on": "2026-01-01", "1": 2}


def test_pasted_json_keeps_its_emoji():
    assert from_yaml(json.dumps({"🌳": ["\ufeffoak 🌳"]})) == {"🌳": ["\ufeffoak 🌳"]}


def test_lines_are_shown_as_lines():
    assert to_yaml([{"conf": "a = 1\nb = 2\n"}]) == "conf: |\n  a = 1\n  b = 2\n"


def test_kubectl_reads_every_text_as_that_text():
    words = "y Y n N no 1e3 1E-3 .5e1 1.e3 -.5 08 0o17 0X1f 0b1 1_0 010 17.10 1:30 ~ 2026-01-01"
    lines = ["a\n", " a\n\n", "a \nb", "\ta\n", "\n", "a\r\nb", "a\x85b\n", "a\u2028\nb", "🌳\n#"]
    data = {word: word for word in words.split()} | dict(zip("abcdefghi", lines, strict=True))
    shown = to_yaml([{"apiVersion": "v1", "kind": "A", "metadata": {"name": "a"}, "data": data}])
    ensure_installed([KUBERNETES])
    command = [KUBERNETES.program("kubectl"), "label", "--local", "-f-", "-ojson", "a=b"]
    read = subprocess.check_output(command, input=shown, encoding="utf-8")
    assert json.loads(read)["data"] == from_yaml(shown)["data"] == data
