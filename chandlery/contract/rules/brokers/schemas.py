"""A broker's JSON Schemas. None may make us fetch anything, or work without end."""

import json
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import count, islice
from typing import Any
from urllib.parse import unquote

import jsonschema_rs

from chandlery.contract.errors import Problem
from chandlery.contract.meta import Json
from chandlery.contract.reasons import Reason
from chandlery.contract.words import words

MOST_BYTES = 64 * 1024
_MOST_VALUES, _DEEPEST, _MOST_PATTERNS, _MOST_PROBLEMS = 10_000, 32, 100, 10
_REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")
_DROPPED = ("definitions", "$defs")
_PATTERNS = jsonschema_rs.FancyRegexOptions(backtrack_limit=10_000, size_limit=2**18)


class _Unusable(Exception):
    pass


def tamed(schema: Json | None) -> str | None:
    """As text, which keeps its order, with its references written out. None if it cannot be."""
    if not schema:
        return None
    with suppress(_Unusable, ValueError, LookupError, jsonschema_rs.ReferencingError):
        own = {key: each for key, each in schema.items() if key not in _DROPPED}
        whole = _written_out(own, schema, count(), 0)
        text = json.dumps({"$schema": "http://json-schema.org/draft-04/schema#"} | whole)
        if len(text) <= MOST_BYTES and text.count('"pattern') <= _MOST_PATTERNS:
            _validator(text)
            return text
    return None


def parsed(schema: str | None) -> Json:
    document: Json = json.loads(schema or "{}")
    return document


def schema_problems(schema: str | None, parameters: Json) -> Iterator[Problem]:
    errors = _validator(schema).iter_errors(parameters) if schema else ()
    for error in islice(errors, _MOST_PROBLEMS):
        path, message = list(map(str, error.instance_path)), f"{words(error.message, 300)}."
        if isinstance(error.kind, jsonschema_rs.ValidationErrorKind.Required):
            path, message = [*path, error.kind.property], "This is required."
        field = words(".".join(["parameters", *path]), 200)
        yield Problem(Reason.PARAMETER_SCHEMA_REJECTED, message, field)


@lru_cache(maxsize=8)
def _validator(schema: str) -> jsonschema_rs.Validator:
    """Its messages do not quote the value, which may be a password, since they are recorded."""
    return jsonschema_rs.validator_for(schema, offline=True, pattern_options=_PATTERNS, mask="It")


def _written_out(node: Any, root: Json, values: Iterator[int], depth: int) -> Any:
    if next(values) > _MOST_VALUES or depth > _DEEPEST:
        raise _Unusable
    if isinstance(node, list):
        return [_written_out(each, root, values, depth + 1) for each in node]
    if not isinstance(node, dict):
        return node
    for keyword in (each for each in _REFERENCES if isinstance(node.get(each), str)):
        beside = {key: each for key, each in node.items() if key != keyword}
        return _written_out(_target(node[keyword], root) | beside, root, values, depth + 1)
    return {key: _written_out(each, root, values, depth + 1) for key, each in node.items()}


def _target(reference: str, root: Json) -> Json:
    if not reference.startswith("#/"):
        raise _Unusable
    node: Any = root
    for step in unquote(reference[2:]).split("/"):
        key = step.replace("~1", "/").replace("~0", "~")
        if not isinstance(node, dict | list):
            raise _Unusable
        node = node[int(key)] if isinstance(node, list) else node[key]
    if not isinstance(node, dict):
        raise _Unusable
    return node
