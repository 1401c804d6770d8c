"""Parameters as people type them, `KEY=VALUE`, read by the JSON Schema that will judge them."""

import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from chandlery.cli.client.errors import CliError, ExitCode
from chandlery.cli.client.json_input import Json, parse_json, parse_json_object

_MAX_DEPTH = 16
_BOOLEAN_WORDS = {"true": True, "on": True, "yes": True, "false": False, "off": False, "no": False}
_JSON_TYPES = {
    "integer": ("a whole number", (int,)),
    "number": ("a number", (int, float)),
    "boolean": ("true or false", (bool,)),
    "array": ("a list", (list,)),
    "object": ("a JSON object", (dict,)),
}


class SchemaParameter(NamedTuple):
    group: str
    key: str
    schema: Json
    required: bool


def read_parameters(schema: Json, pairs: Iterable[str], file: Path | None) -> Json:
    """The pairs override the file."""
    given: Json = {}
    if file:
        content = sys.stdin.buffer.read() if str(file) == "-" else file.read_bytes()
        given = parse_json_object(content, str(file))
    set_values(given, schema, map(split_pair, pairs))
    return given


def split_pair(pair: str) -> tuple[str, str]:
    key, equals, typed = pair.partition("=")
    if not (equals and key.strip()):
        raise CliError(ExitCode.USAGE, f"Write “{pair}” as KEY=VALUE.")
    return key, typed


def set_values(into: Json, schema: Json, values: Iterable[tuple[str, str | None]]) -> None:
    """Reads each typed value by the schema, and puts it at its dotted key. None stays None."""
    for key, typed in values:
        if key.count(".") >= _MAX_DEPTH:
            raise CliError(ExitCode.USAGE, f"A key has at most {_MAX_DEPTH} parts: {key[:40]}…")
        _set_value(into, schema, key.strip(), typed)


def list_parameters(
    schema: Json, group: str = "", *, needed: bool = True
) -> Iterator[SchemaParameter]:
    """Each key that can be typed, group by group."""
    ordered = sorted(
        _properties(schema).items(),
        key=lambda each: (bool(_properties(each[1])), _display_order(each[1])),
    )
    for key, inner in ordered:
        required = needed and key in schema.get("required", ())
        if _properties(inner):
            yield from list_parameters(inner, f"{group}{key}.", needed=required)
        else:
            yield SchemaParameter(group, key, inner, required)


def describe_accepted_values(schema: Json) -> str:
    if choices := schema.get("enum"):
        return ", ".join(map(format_value, choices))
    if "minimum" in schema and "maximum" in schema:
        return f"{schema['minimum']} to {schema['maximum']}"
    return " or ".join(
        _JSON_TYPES[each][0] if each in _JSON_TYPES else "text" for each in _types(schema)
    )


def format_value(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _properties(schema: Json) -> dict[str, Json]:
    """JSON Schema allows `true` in place of a schema."""
    found = schema.get("properties", {})
    return {key: inner if isinstance(inner, dict) else {} for key, inner in found.items()}


def _display_order(schema: Json) -> int:
    """A broker's schema may have anything under this key."""
    given = schema.get("x-order")
    return given if isinstance(given, int) else 0


def _types(schema: Json) -> list[str]:
    declared = schema.get("type", [])
    return [
        each for each in ([declared] if isinstance(declared, str) else declared) if each != "null"
    ]


def _set_value(into: Json, schema: Json, key: str, typed: str | None, above: str = "") -> None:
    """A dot leads into an object, unless the schema has it in a name, as engines' settings do."""
    known, others = _properties(schema), schema.get("additionalProperties")
    others = others if isinstance(others, dict) else {}
    parent = next((each for each in known if key.startswith(f"{each}.")), None)
    flat = parent is None and _types(others) not in ([], ["object"])
    if key in known or "." not in key or flat:
        into[key] = (
            None if typed is None else _parse_value(above + key, typed, known.get(key, others))
        )
        return
    parent = parent or key.partition(".")[0]
    if not isinstance(inner := into.setdefault(parent, {}), dict):
        raise CliError(
            ExitCode.USAGE, f"{above}{parent} has a value already, so {key} cannot be set."
        )
    _set_value(inner, known.get(parent, others), key[len(parent) + 1 :], typed, f"{above}{parent}.")


def _parse_value(key: str, typed: str, schema: Json) -> Any:
    types, word = _types(schema), typed.strip()
    for choice in schema.get("enum", ()):
        if format_value(choice) == word:
            return choice
    if "string" in types:
        return typed
    if "boolean" in types and word.lower() in _BOOLEAN_WORDS:
        return _BOOLEAN_WORDS[word.lower()]
    if "array" in types and not word.startswith("["):
        items = schema["items"] if isinstance(schema.get("items"), dict) else {}
        return [_parse_value(key, each.strip(), items) for each in word.split(",") if each.strip()]
    with suppress(ValueError):
        value = parse_json(word)
        if not types or any(
            type(value) in _JSON_TYPES[each][1] for each in types if each in _JSON_TYPES
        ):
            return value
    if not types:
        return typed
    raise CliError(
        ExitCode.USAGE, f"{key} takes {describe_accepted_values({'type': types})}, not “{typed}”."
    )
