"""Handles a broker's untrusted JSON Schemas, which must cause no fetch (SSRF) or unbounded work."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import count, islice
from typing import Any
from urllib.parse import unquote

from chandlery.contract.errors import Problem
from chandlery.contract.json_schema import DRAFT_4, SchemaValidator
from chandlery.contract.meta import Json
from chandlery.contract.reasons import Reason
from chandlery.contract.text import sanitize_text

MAX_SCHEMA_BYTES = 64 * 1024
_MAX_VALUES, _MAX_DEPTH, _MAX_PATTERNS, _MAX_PROBLEMS = 10_000, 32, 100, 10
_REFERENCE_KEYWORDS = ("$ref", "$dynamicRef", "$recursiveRef")
_DEFINITION_KEYWORDS = ("definitions", "$defs")


class _UnusableSchemaError(Exception):
    pass


def sanitize_schema(schema: Json | None) -> str | None:
    """Returns the schema with its references inlined, or None if it is unusable.

    The result is text, which preserves the order of its keys.
    """
    if not schema:
        return None
    with suppress(_UnusableSchemaError, ValueError, LookupError):
        body = {key: value for key, value in schema.items() if key not in _DEFINITION_KEYWORDS}
        inlined = _inline_references(body, schema, count(), 0)
        text = json.dumps(DRAFT_4 | inlined)
        if len(text) <= MAX_SCHEMA_BYTES and text.count('"pattern') <= _MAX_PATTERNS:
            _validator(text)
            return text
    return None


def parse_schema(schema: str | None) -> Json:
    document: Json = json.loads(schema or "{}")
    return document


def schema_problems(schema: str | None, parameters: Json) -> Iterator[Problem]:
    violations = _validator(schema).find_violations(parameters) if schema else ()
    for violation in islice(violations, _MAX_PROBLEMS):
        field = sanitize_text(".".join(["parameters", *violation.path]), 200)
        yield Problem(Reason.PARAMETER_SCHEMA_REJECTED, violation.message, field)


@lru_cache(maxsize=8)
def _validator(schema: str) -> SchemaValidator:
    return SchemaValidator(schema, untrusted=True)


def _inline_references(node: Any, root: Json, values: Iterator[int], depth: int) -> Any:
    if next(values) > _MAX_VALUES or depth > _MAX_DEPTH:
        raise _UnusableSchemaError
    if isinstance(node, list):
        return [_inline_references(item, root, values, depth + 1) for item in node]
    if not isinstance(node, dict):
        return node
    for keyword in (key for key in _REFERENCE_KEYWORDS if isinstance(node.get(key), str)):
        siblings = {key: value for key, value in node.items() if key != keyword}
        return _inline_references(
            _resolve_reference(node[keyword], root) | siblings, root, values, depth + 1
        )
    return {key: _inline_references(value, root, values, depth + 1) for key, value in node.items()}


def _resolve_reference(reference: str, root: Json) -> Json:
    if not reference.startswith("#/"):
        raise _UnusableSchemaError
    node: Any = root
    for step in unquote(reference[2:]).split("/"):
        key = step.replace("~1", "/").replace("~0", "~")
        if not isinstance(node, dict | list):
            raise _UnusableSchemaError
        node = node[int(key)] if isinstance(node, list) else node[key]
    if not isinstance(node, dict):
        raise _UnusableSchemaError
    return node
