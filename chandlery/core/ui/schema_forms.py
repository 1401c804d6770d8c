"""Builds form fields from a third party's JSON Schema. The schema itself validates the values."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from dataclasses import replace
from typing import Any

from django import forms
from pydantic_core import from_json

from chandlery.contract.errors import Problem
from chandlery.contract.meta import Json
from chandlery.contract.names import digest
from chandlery.contract.rules.brokers.schemas import parse_schema
from chandlery.contract.text import sanitize_text
from chandlery.core.ui.forms import PARAMETER_PREFIX, CountField, Form

PropertyPath = tuple[str, ...]
_MAX_DEPTH, _MAX_FIELDS, _MAX_INPUT_LENGTH = 3, 60, 32 * 1024
_MAX_INPUT_NUMBER, _MAX_STORED_NUMBER = 2**53, 2**63 - 1
_BRANCH_KEYWORDS = ("allOf", "anyOf", "oneOf", "then", "else")
_DEPENDENCY_KEYWORDS = ("dependencies", "dependentRequired", "dependentSchemas")


class JsonField(forms.CharField):
    def __init__(self, *, require_object: bool = False, **options: Any) -> None:
        attrs = {"rows": 4, "spellcheck": "false", "data-code": ""}
        super().__init__(widget=forms.Textarea(attrs), **options)
        self._require_object = require_object

    def clean(self, value: Any) -> Any:
        if not (text := super().clean(value).removeprefix("\N{BYTE ORDER MARK}")):
            return None
        if len(text) > _MAX_INPUT_LENGTH:
            raise forms.ValidationError(f"Keep it under {_MAX_INPUT_LENGTH:,} characters.")
        try:
            value = from_json(text, allow_inf_nan=False)
        except ValueError as error:
            raise forms.ValidationError(f"This is not JSON: {error}.") from None
        if self._require_object and not isinstance(value, dict):
            raise forms.ValidationError('Enter an object, such as {"size": 3}.')
        _check_storable(value)
        return value


class _JsonChoiceField(forms.TypedChoiceField):
    """A choice among JSON values of any type."""

    def clean(self, value: Any) -> Any:
        _check_storable(chosen := super().clean(value))
        return chosen


class _TextField(forms.CharField):
    def to_python(self, value: Any) -> str | None:
        # Browsers send each line break as two characters.
        return re.sub(r"\r\n?", "\n", super().to_python(value) or "") or None


def _check_storable(value: Any) -> None:
    """Refuses NUL, which PostgreSQL cannot store, and numbers that Kubernetes rounds or refuses."""
    if isinstance(value, dict | list):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            _check_storable(item)
    elif isinstance(value, str) and "\0" in value:
        raise forms.ValidationError("Text cannot hold U+0000.")
    elif value in (math.inf, -math.inf) or (type(value) is int and abs(value) > _MAX_STORED_NUMBER):
        raise forms.ValidationError("A number here is out of range.")


class SchemaFields:
    """Adds to `form` a field for each property of `schema`, or one JSON field if it has none.

    `initial` fills them in, and its other keys are preserved. With `partial`, as for an edit or a
    preset, no field is marked required or takes the schema's default. After cleaning, `values()`
    returns the parameters, and `field_name_for` finds the field for a `Problem`.
    """

    def __init__(
        self, form: forms.BaseForm, schema: str | None, initial: Json, *, partial: bool = False
    ) -> None:
        self._form, self._initial = form, initial
        root = parse_schema(schema)
        leaves = sorted(
            _leaf_properties(root, (), required=not partial), key=lambda leaf: not leaf[2]
        )
        self._field_names: dict[PropertyPath, str] = {}
        closed = root.get("additionalProperties") is False and "patternProperties" not in root
        fits = len(leaves) <= _MAX_FIELDS and _declares_all_properties(root)
        for path, definition, required in leaves if fits else ():
            default = None if partial else definition.get("default")
            field = _build_field(path, definition, required, _get_at_path(initial, path, None))
            self._add_field(path, field, _get_at_path(initial, path, default))
        if not self._field_names and (leaves or not closed):
            hint = "Optional. A JSON object, which the broker validates."
            field = JsonField(
                require_object=True, label="Parameters", help_text=hint, required=False
            )
            self._add_field((), field, initial or None)

    def _add_field(self, path: PropertyPath, field: forms.Field, value: Any) -> None:
        plain = len(path) == 1 and re.fullmatch(r"\w{1,60}", path[0], re.ASCII)
        name = PARAMETER_PREFIX + (path[0] if plain else f"-{digest(json.dumps(path))}")
        field.initial = _to_initial(field, value)
        self._form.fields[name], self._field_names[path] = field, name

    def fields(self) -> list[forms.BoundField]:
        return [self._form[name] for name in self._field_names.values()]

    def field_name_for(self, problem: Problem) -> str | None:
        problem_path = f"{problem.field}."
        for path, name in self._field_names.items():
            if problem_path.startswith(".".join(["parameters", *path, ""])):
                return name
        return None

    def values(self) -> Json:
        """Returns the parameters. An invalid field keeps its initial value."""
        values, cleaned = deepcopy(self._initial), self._form.cleaned_data
        for path, name in self._field_names.items():
            if not path:
                return dict(cleaned.get(name, values) or {})
            if name in cleaned and not self._is_untouched(path, name):
                _set_at_path(values, path, cleaned[name])
        return values

    def _is_untouched(self, path: PropertyPath, name: str) -> bool:
        """Whether a field is unchanged, so that a stored empty string or null is not dropped."""
        field = self._form.fields[name]
        with suppress(forms.ValidationError):
            before = field.clean(_to_initial(field, _get_at_path(self._initial, path, None)))
            return json.dumps(before) == json.dumps(self._form.cleaned_data[name])
        return False

    def values_differing_from(self, base: Json) -> Json:
        """Returns the `values()` that `base` lacks, or has with a different value."""
        return {
            key: value
            for key, value in self.values().items()
            if key not in base or json.dumps(base[key]) != json.dumps(value)
        }


class SchemaForm(Form):
    """Shows each problem with a parameter on its field."""

    schema: SchemaFields

    def add_problem(self, problem: Problem) -> None:
        name = self.schema.field_name_for(problem)
        if name is None:
            # Its message may mean nothing without the parameter's name.
            parameter = problem.field.removeprefix("parameters.")
            named = replace(problem, message=f"{parameter}: {problem.message}", field="")
            super().add_problem(problem if parameter == problem.field else named)
        elif name not in self.errors:
            self.add_error(name, problem.message)


def _leaf_properties(
    schema: Json, path: PropertyPath, *, required: bool
) -> Iterator[tuple[PropertyPath, Json, bool]]:
    for key, inner in schema.get("properties", {}).items():
        definition = inner if isinstance(inner, dict) else {}
        needed = required and key in schema.get("required", ())
        nested = definition.get("properties") and len(path) + 1 < _MAX_DEPTH
        if nested and _declares_all_properties(definition):
            yield from _leaf_properties(definition, (*path, key), required=needed)
        elif inner is not False and not definition.get("readOnly"):
            yield (*path, key), definition, needed


def _declares_all_properties(schema: Json) -> bool:
    """Whether the schema's `properties` include every property that its other keywords mention."""
    return set(_mentioned_properties(schema)) <= set(schema.get("properties", ()))


def _mentioned_properties(part: Any) -> Iterator[str]:
    """Yields the property names that a schema mentions.

    Types are checked, since a keyword that the schema's draft does not define may hold anything.
    """
    if isinstance(part, str):
        yield part
    elif isinstance(part, list):
        for item in part:
            yield from _mentioned_properties(item)
    elif isinstance(part, dict):
        if isinstance(properties := part.get("properties"), dict):
            yield from properties
        tables = [value for value in map(part.get, _DEPENDENCY_KEYWORDS) if isinstance(value, dict)]
        yield from _mentioned_properties([list(table.values()) for table in tables])
        yield from _mentioned_properties([part.get(key) for key in ("required", *_BRANCH_KEYWORDS)])


def _build_field(path: PropertyPath, schema: Json, required: bool, initial: Any) -> forms.Field:
    """Builds a field that can show `initial`, even if the schema would not allow that value."""
    types = schema.get("type", [])
    kinds = {types} if isinstance(types, str) else set(types) - {"null"}
    label = sanitize_text(schema.get("title"), 80) or sanitize_text(path[-1], 80) or "(unnamed)"
    hints = [sanitize_text(schema.get("description"), 300), _range_hint(schema)]
    shared: Json = {"label": sanitize_text(": ".join([*path[:-1], label]), 120), "required": False}

    def hint(more: str = "") -> str:
        return " ".join(filter(None, ["Required." if required else "", *hints, more]))

    if options := schema.get("enum") or ([True, False] if kinds == {"boolean"} else ()):
        options = [*options, *([] if initial is None else [initial])]
        choices = {"": "Choose…" if required else "Not set"} | {
            json.dumps(option, ensure_ascii=False, sort_keys=True): _choice_label(option)
            for option in options
        }
        return _JsonChoiceField(
            choices=choices, coerce=json.loads, empty_value=None, help_text=hint(), **shared
        )
    small = initial is None or (type(initial) in (int, float) and abs(initial) <= _MAX_INPUT_NUMBER)
    if kinds == {"integer"} and small and not isinstance(initial, float):
        limit = _MAX_INPUT_NUMBER
        return CountField(min_value=-limit, max_value=limit, help_text=hint(), **shared)
    if kinds == {"number"} and small:
        return forms.FloatField(help_text=hint(), **shared)
    if kinds == {"string"} and isinstance(text := "" if initial is None else initial, str):
        widget = forms.Textarea({"rows": 4}) if re.search(r"[\r\n]", text) else None
        strip = text == text.strip()
        return _TextField(
            max_length=_MAX_INPUT_LENGTH, strip=strip, widget=widget, help_text=hint(), **shared
        )
    return JsonField(help_text=hint("In JSON."), **shared)


def _to_initial(field: forms.Field, value: Any) -> Any:
    if value is None or not isinstance(field, JsonField | _JsonChoiceField):
        return value
    is_choice = isinstance(field, _JsonChoiceField)
    return json.dumps(
        value, indent=None if is_choice else 2, ensure_ascii=False, sort_keys=is_choice
    )


def _range_hint(schema: Json) -> str:
    minimum, maximum = schema.get("minimum"), schema.get("maximum")
    exclusive = schema.get("exclusiveMinimum") or schema.get("exclusiveMaximum")
    return "" if None in (minimum, maximum) or exclusive else f"{minimum} to {maximum}."


def _choice_label(value: Any) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    return sanitize_text(value, 80) or sanitize_text(json.dumps(value), 80)


def _get_at_path(document: Any, path: PropertyPath, default: Any) -> Any:
    for key in path:
        if not isinstance(document, dict) or key not in document:
            return default
        document = document[key]
    return document


def _set_at_path(document: Json, path: PropertyPath, value: Any) -> None:
    """Sets a nested value. None removes the key, and any parent object that becomes empty."""
    key, rest = path[0], path[1:]
    if rest:
        inner = document[key] if isinstance(document.get(key), dict) else {}
        _set_at_path(inner, rest, value)
        value = inner or None
    if value is None:
        document.pop(key, None)
    else:
        document[key] = int(value) if isinstance(value, float) and value.is_integer() else value
