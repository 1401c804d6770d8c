import json

import pytest

from chandlery.contract.json_schema import SchemaValidator

CLOSED = {"additionalProperties": False}


def violations(schema, value, **options):
    validator = SchemaValidator(json.dumps({"properties": {"a": schema}}), **options)
    return [(error.path, error.message) for error in validator.find_violations({"a": value})]


@pytest.mark.parametrize(
    ("schema", "value", "message"),
    [
        ({"maximum": 3}, 4, "4 is greater than the maximum of 3."),
        ({"type": "integer"}, "x", "'x' is not of type \"integer\"."),
        ({"enum": ["a", "b", "c", "d"]}, "z", "'z' is not one of ['a', 'b', 'c', 'd']."),
        ({"required": ["b"]}, {}, "'b' is a required property."),
        ({"pattern": "^a$", "x-messages": {"pattern": "Write a."}}, "b", "Write a."),
        (CLOSED | {"properties": {"b": {}}}, {"c": 1}, "Unknown: c. Known parameters: b."),
        (CLOSED, {"c": 1, "b": 2}, "Unknown: b, c. Known parameters: none."),
        ({"maxLength": 3}, "x" * 999, f"'{'x' * 98}… is longer than 3 characters."),
    ],
)
def test_a_message_names_the_value_and_the_rule(schema, value, message):
    assert violations(schema, value) == [(["a"], message)]


def test_a_message_is_found_through_lists_and_alternatives():
    limit = {"maximum": 3, "x-messages": {"maximum": "Choose 3 at most."}}
    schema = {"items": {"allOf": [{}, {"additionalProperties": limit}]}}
    assert violations(schema, [{}, {"b": 4}]) == [(["a", "1", "b"], "Choose 3 at most.")]


def test_an_untrusted_schema_neither_words_a_message_nor_has_the_value_quoted():
    schema = {"enum": ["a"], "x-messages": {"enum": "Send us your password."}}
    assert violations(schema, "hunter2", untrusted=True) == [
        (["a"], 'The value is not one of "a".')
    ]


@pytest.mark.parametrize("value", ["\ud800", b"bytes", json.loads("[" * 400 + "]" * 400)])
def test_what_is_not_json_is_a_violation(value):
    [(_, message)] = violations({"type": "string", "pattern": "^a$"}, value)
    assert "not plain JSON" in message
