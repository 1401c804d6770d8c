"""Free-form parameters, judged by a blueprint's JSON Schema."""

from collections.abc import Iterator
from itertools import islice

from jsonschema import Draft202012Validator, ValidationError

from chandlery.contract.errors import Problem
from chandlery.contract.meta import Json

_MAX_PROBLEMS = 10
_MAX_QUOTED_LENGTH = 200


def schema_problems(schema: Json, parameters: Json, reason: str) -> Iterator[Problem]:
    for error in islice(Draft202012Validator(schema).iter_errors(parameters), _MAX_PROBLEMS):
        field = ".".join(["parameters", *map(str, error.absolute_path)])
        yield Problem(reason, _format_error(error), field)


def with_defaults(schema: Json, parameters: Json) -> Json:
    fields = schema.get("properties", {})
    return {key: each["default"] for key, each in fields.items() if "default" in each} | parameters


def _format_error(error: ValidationError) -> str:
    schema = error.schema if isinstance(error.schema, dict) else {}
    if error.validator == "additionalProperties" and isinstance(error.instance, dict):
        known = schema.get("properties", {})
        unknown = ", ".join(sorted(error.instance.keys() - known.keys()))[:_MAX_QUOTED_LENGTH]
        return f"Unknown: {unknown}. Known parameters: {', '.join(known) or 'none'}."
    # A pattern means nothing to a reader, so a schema may give its rules in words.
    worded: str | None = schema.get("x-messages", {}).get(error.validator)
    return worded or f"{error.message[-_MAX_QUOTED_LENGTH:]}."
