"""Validates free-form parameters against a blueprint's JSON Schema, and fills in defaults."""

import json
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from chandlery.contract.errors import Problem
from chandlery.contract.json_schema import SchemaValidator
from chandlery.contract.meta import Json

_MAX_PROBLEMS = 10
_compile_schema = lru_cache(maxsize=256)(SchemaValidator)


def schema_problems(schema: Json, parameters: Json, reason: str) -> Iterator[Problem]:
    violations = _compile_schema(json.dumps(schema)).find_violations(parameters)
    for violation in islice(violations, _MAX_PROBLEMS):
        yield Problem(reason, violation.message, ".".join(["parameters", *violation.path]))


def with_defaults(schema: Json, parameters: Json) -> Json:
    fields = schema.get("properties", {}).items()
    return {key: field["default"] for key, field in fields if "default" in field} | parameters
