"""Validates values against a JSON Schema, and turns the errors into messages."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from operator import getitem
from typing import Any

import jsonschema_rs

from chandlery.contract.meta import Json
from chandlery.contract.text import sanitize_text

DRAFT_4 = {"$schema": "http://json-schema.org/draft-04/schema#"}
_REGEX_OPTIONS = jsonschema_rs.FancyRegexOptions(backtrack_limit=10_000, size_limit=2**18)
# Stands for the value in the library's messages.
_MASK = "\0"
_MAX_QUOTED_LENGTH, _MAX_MESSAGE_LENGTH = 100, 300


@dataclass(frozen=True)
class SchemaViolation:
    """A value at `path` that breaks the rule `keyword` of the subschema `schema`."""

    path: list[str]
    keyword: str
    schema: Json
    value: Any
    message: str


class SchemaValidator:
    """A compiled schema. It fetches no reference, and its regular expressions have limits.

    With `untrusted`, as for a broker, messages take no wording from the schema. Nor do they quote
    the value: it may be a password, and they are recorded.
    """

    def __init__(self, schema: str, *, untrusted: bool = False) -> None:
        """Raises `ValueError` if the schema cannot be used."""
        self._schema = json.loads(schema, object_hook=None if untrusted else _declare_properties)
        self._untrusted = untrusted
        try:
            self._validator = jsonschema_rs.validator_for(
                self._schema, offline=True, pattern_options=_REGEX_OPTIONS, mask=_MASK
            )
        except jsonschema_rs.ReferencingError as error:
            raise ValueError(error) from error

    def find_violations(self, document: Json) -> Iterator[SchemaViolation]:
        try:
            for error in self._validator.iter_errors(document):
                yield self._explain(error)
        except ValueError:
            message = "A value is nested too deeply, is not valid Unicode, or is not plain JSON."
            yield SchemaViolation([], "", {}, document, message)

    def _explain(self, error: jsonschema_rs.ValidationError) -> SchemaViolation:
        path, kinds = list(map(str, error.instance_path)), jsonschema_rs.ValidationErrorKind
        *parents, keyword = error.schema_path or [""]
        schema = {} if self._untrusted else reduce(getitem, parents, self._schema)
        value = error.instance
        quoted = "The value" if self._untrusted else sanitize_text(repr(value), _MAX_QUOTED_LENGTH)
        message = f"{sanitize_text(error.message.replace(_MASK, quoted), _MAX_MESSAGE_LENGTH)}."
        if self._untrusted:
            if isinstance(error.kind, kinds.Required):
                path, message = [*path, error.kind.property], "This is required."
        elif keyword in schema.get("x-messages", {}):
            # A pattern means nothing to a reader, so a schema may give its rules in words.
            message = schema["x-messages"][keyword]
        elif isinstance(error.kind, kinds.AdditionalProperties):
            known = schema.get("properties", {})
            unknown = sanitize_text(", ".join(sorted(error.kind.unexpected)), _MAX_MESSAGE_LENGTH)
            message = f"Unknown: {unknown}. Known parameters: {', '.join(known) or 'none'}."
        elif isinstance(error.kind, kinds.Required):
            message = f"{error.kind.property!r} is a required property."
        elif isinstance(error.kind, kinds.Enum):
            # The library's message names only the first two.
            message = f"{quoted} is not one of {error.kind.options}."
        return SchemaViolation(path, str(keyword), schema, value, message)


def _declare_properties(node: Json) -> Json:
    """Adds `properties` to a closed object. Without it, the library names no unknown key."""
    return {"properties": {}} | node if node.get("additionalProperties") is False else node
