"""Parses `KEY=VALUE` parameters, using the JSON Schema that will validate them."""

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
    """Reads parameters from a JSON file and from pairs, which override the file."""
    values: Json = {}
    if file:
        content = sys.stdin.buffer.read() if str(file) == "-" else file.read_bytes()
        values = parse_json_object(content, str(file))
    set_values(values, schema, map(split_pair, pairs))
    return values


def split_pair(pair: str) -> tuple[str, str]:
    key, equals, text = pair.partition("=")
    if not (equals and key.strip()):
        raise CliError(ExitCode.USAGE, f"Write “{pair}” as KEY=VALUE.")
    return key, text


def set_values(into: Json, schema: Json, values: Iterable[tuple[str, str | None]]) -> None:
    """Parses each value by the schema, and stores it at its dotted key. None stays None."""
    for key, text in values:
        if key.count(".") >= _MAX_DEPTH:
            raise CliError(ExitCode.USAGE, f"A key has at most {_MAX_DEPTH} parts: {key[:40]}…")
        _set_value(into, schema, key.strip(), text)


def list_parameters(
    schema: Json, group: str = "", *, needed: bool = True
) -> Iterator[SchemaParameter]:
    """Yields each key that can be set, group by group."""
    ordered = sorted(
        _properties(schema).items(),
        key=lambda item: (bool(_properties(item[1])), _display_order(item[1])),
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
        _JSON_TYPES[name][0] if name in _JSON_TYPES else "text" for name in _types(schema)
    )


def format_value(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _properties(schema: Json) -> dict[str, Json]:
    """Returns a schema's properties, with `{}` where JSON Schema allows `true` instead."""
    properties = schema.get("properties", {})
    return {key: inner if isinstance(inner, dict) else {} for key, inner in properties.items()}


def _display_order(schema: Json) -> int:
    """Returns `x-order` if it is an integer: a broker's schema may have anything there."""
    order = schema.get("x-order")
    return order if isinstance(order, int) else 0


def _types(schema: Json) -> list[str]:
    declared = schema.get("type", [])
    names = [declared] if isinstance(declared, str) else declared
    return [name for name in names if name != "null"]


def _set_value(into: Json, schema: Json, key: str, text: str | None, prefix: str = "") -> None:
    """Sets a dotted key. A dot nests, unless the schema has it in a name, as in engine settings."""
    known, others = _properties(schema), schema.get("additionalProperties")
    others = others if isinstance(others, dict) else {}
    parent = next((name for name in known if key.startswith(f"{name}.")), None)
    flat = parent is None and _types(others) not in ([], ["object"])
    if key in known or "." not in key or flat:
        field = known.get(key, others)
        into[key] = None if text is None else _parse_value(prefix + key, text, field)
        return
    parent = parent or key.partition(".")[0]
    if not isinstance(inner := into.setdefault(parent, {}), dict):
        raise CliError(
            ExitCode.USAGE, f"{prefix}{parent} has a value already, so {key} cannot be set."
        )
    _set_value(inner, known.get(parent, others), key[len(parent) + 1 :], text, f"{prefix}{parent}.")


def _parse_value(key: str, text: str, schema: Json) -> Any:
    types, word = _types(schema), text.strip()
    for choice in schema.get("enum", ()):
        if format_value(choice) == word:
            return choice
    if "string" in types:
        return text
    if "boolean" in types and word.lower() in _BOOLEAN_WORDS:
        return _BOOLEAN_WORDS[word.lower()]
    if "array" in types and not word.startswith("["):
        items = schema["items"] if isinstance(schema.get("items"), dict) else {}
        return [_parse_value(key, item.strip(), items) for item in word.split(",") if item.strip()]
    with suppress(ValueError):
        value = parse_json(word)
        if not types or any(
            type(value) in _JSON_TYPES[name][1] for name in types if name in _JSON_TYPES
        ):
            return value
    if not types:
        return text
    accepted = describe_accepted_values({"type": types})
    raise CliError(ExitCode.USAGE, f"{key} takes {accepted}, not “{text}”.")
