import pytest

from chandlery.cli.client.errors import CliError
from chandlery.cli.client.parameters import read_parameters

TEXT = {"type": "string"}
SCHEMA = {
    "properties": {
        "label": TEXT,
        "size": {"type": ["integer", "null"]},
        "tier": {"enum": [1, "2"]},
        "zones": {"type": "array", "items": TEXT},
        "pooler": {"properties": {"enabled": {"type": "boolean"}, "log.level": TEXT}},
        "settings": {"type": "object", "additionalProperties": TEXT},
        "anything": True,
    }
}


@pytest.mark.parametrize(
    ("pair", "expected"),
    [
        ("label=007", {"label": "007"}),
        ("label=a=b", {"label": "a=b"}),
        ("size = 3", {"size": 3}),
        ("tier=2", {"tier": "2"}),
        ("zones=1, b", {"zones": ["1", "b"]}),
        ('zones=["a,b"]', {"zones": ["a,b"]}),
        ("pooler.enabled=On", {"pooler": {"enabled": True}}),
        ("pooler.log.level=1", {"pooler": {"log.level": "1"}}),
        ("settings.retention.ms=5", {"settings": {"retention.ms": "5"}}),
        ("anything.deep=5", {"anything": {"deep": 5}}),
        ("unknown=NaN", {"unknown": "NaN"}),
    ],
)
def test_a_value_is_read_by_its_schema(pair, expected):
    assert read_parameters(SCHEMA, [pair], None) == expected


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        (["size"], "as KEY=VALUE"),
        (["size=true"], "size takes a whole number"),
        (["pooler.enabled=2"], "pooler.enabled takes true or false"),
        (["label=a", "label.b=c"], "label has a value already"),
    ],
)
def test_an_invalid_pair_is_reported(pairs, message):
    with pytest.raises(CliError, match=message):
        read_parameters(SCHEMA, pairs, None)


def test_a_file_as_windows_saves_it_is_overridden_by_pairs(tmp_path):
    file = tmp_path / "parameters.json"
    file.write_text('{"label": "é",\r\n "size": 1}', "utf-16")
    assert read_parameters(SCHEMA, ["size=2"], file) == {"label": "é", "size": 2}
    for content, message in (
        ('{"a": 1, "a": 2}', "“a” is given twice"),
        ("[]", "object"),
        ("", "empty"),
    ):
        file.write_text(content)
        with pytest.raises(CliError, match=message):
            read_parameters(SCHEMA, [], file)
