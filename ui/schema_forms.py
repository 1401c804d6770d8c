"""Fields for a JSON Schema that somebody else wrote. The schema itself judges their values."""

import json
import re
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from typing import Any

from django import forms
from pydantic_core import from_json

from contract.errors import Problem
from contract.meta import Json
from contract.names import digest
from contract.rules.brokers.schemas import parsed
from contract.rules.brokers.wire import words
from ui.forms import PARAMETER_PREFIX, CountField, Form

Path = tuple[str, ...]
_DEEPEST, _MOST_FIELDS, _MOST_TYPED = 3, 60, 32 * 1024


class JsonField(forms.CharField):
    def __init__(self, *, whole: bool = False, **options: Any) -> None:
        attrs = {"rows": 4, "spellcheck": "false", "data-code": ""}
        super().__init__(widget=forms.Textarea(attrs), **options)
        self._whole = whole

    def clean(self, value: Any) -> Any:
        if not (text := super().clean(value).removeprefix("\N{BYTE ORDER MARK}")):
            return None
        if len(text) > _MOST_TYPED:
            raise forms.ValidationError(f"Keep it under {_MOST_TYPED:,} characters.")
        try:
            value = from_json(text, allow_inf_nan=False)
        except ValueError as error:
            raise forms.ValidationError(f"This is not JSON: {error}.") from None
        if self._whole and not isinstance(value, dict):
            raise forms.ValidationError('Enter an object, such as {"size": 3}.')
        return value


class _Choice(forms.TypedChoiceField):
    """Among JSON values of any type."""


class SchemaFields:
    """Adds to `form` a field for each property of `schema`, or one for JSON if it names none.

    `given` fills them in, and what it has beyond them is kept. With `partial`, as for an edit or a
    preset, none is called required and none takes the schema's default. After cleaning, `values()`
    has the parameters; a form hands each `Problem` about them to `field_of`.
    """

    def __init__(
        self, form: forms.BaseForm, schema: str | None, given: Json, *, partial: bool = False
    ) -> None:
        self._form, self._given = form, given
        leaves = sorted(_leaves(parsed(schema), (), required=not partial), key=lambda e: not e[2])
        self._names: dict[Path, str] = {}
        closed = parsed(schema).get("additionalProperties") is False
        for path, described, required in leaves if len(leaves) <= _MOST_FIELDS else ():
            default = None if partial else described.get("default")
            self._add(path, _field(path, described, required), _at(given, path, default))
        if not self._names and (leaves or not closed):
            hint = "Optional. A JSON object, which the broker judges."
            field = JsonField(whole=True, label="Parameters", help_text=hint, required=False)
            self._add((), field, given or None)

    def _add(self, path: Path, field: forms.Field, value: Any) -> None:
        plain = len(path) == 1 and re.fullmatch(r"\w{1,60}", path[0], re.ASCII)
        name = PARAMETER_PREFIX + (path[0] if plain else f"-{digest(json.dumps(path))}")
        coded = isinstance(field, JsonField | _Choice) and value is not None
        indent = 2 if isinstance(field, JsonField) else None
        field.initial = json.dumps(value, indent=indent, ensure_ascii=False) if coded else value
        self._form.fields[name], self._names[path] = field, name

    def fields(self) -> list[forms.BoundField]:
        return [self._form[name] for name in self._names.values()]

    def field_of(self, problem: Problem) -> str | None:
        about = f"{problem.field}."
        for path, name in self._names.items():
            if about.startswith(".".join(["parameters", *path, ""])):
                return name
        return None

    def values(self) -> Json:
        """A field that could not be read stands as it was given."""
        values, cleaned = deepcopy(self._given), self._form.cleaned_data
        for path, name in self._names.items():
            if not path:
                return dict(cleaned.get(name, values) or {})
            if name in cleaned:
                _put(values, path, cleaned[name])
        return values

    def beyond(self, beneath: Json) -> Json:
        """Those of `values()` that are not so in `beneath` already."""
        return {
            key: each
            for key, each in self.values().items()
            if key not in beneath or json.dumps(beneath[key]) != json.dumps(each)
        }


class SchemaForm(Form):
    """Shows each problem with a parameter on its field."""

    schema: SchemaFields

    def add_problem(self, problem: Problem) -> None:
        name = self.schema.field_of(problem)
        if name is None:
            # Its message may mean nothing without the parameter's name.
            about = problem.field.removeprefix("parameters.")
            named = replace(problem, message=f"{about}: {problem.message}", field="")
            super().add_problem(problem if about == problem.field else named)
        elif name not in self.errors:
            self.add_error(name, problem.message)


def _leaves(schema: Json, path: Path, *, required: bool) -> Iterator[tuple[Path, Json, bool]]:
    for key, inner in schema.get("properties", {}).items():
        described = inner if isinstance(inner, dict) else {}
        needed = required and key in schema.get("required", ())
        if described.get("properties") and len(path) + 1 < _DEEPEST:
            yield from _leaves(described, (*path, key), required=needed)
        elif inner is not False and not described.get("readOnly"):
            yield (*path, key), described, needed


def _field(path: Path, described: Json, required: bool) -> forms.Field:
    types = described.get("type", [])
    kinds = {types} if isinstance(types, str) else set(types) - {"null"}
    label = words(described.get("title"), 80) or words(path[-1], 80) or "(unnamed)"
    hints = [words(described.get("description"), 300), _range(described)]
    shared: Json = {"label": words(": ".join([*path[:-1], label]), 120), "required": False}

    def hint(more: str = "") -> str:
        return " ".join(filter(None, ["Required." if required else "", *hints, more]))

    if options := described.get("enum") or ([True, False] if kinds == {"boolean"} else ()):
        choices = [(json.dumps(each, ensure_ascii=False), _shown(each)) for each in options]
        blank = ("", "Choose…" if required else "Not set")
        return _Choice(choices=[blank, *choices], coerce=json.loads, help_text=hint(), **shared)
    if kinds == {"integer"}:
        return CountField(min_value=-(2**53), max_value=2**53, help_text=hint(), **shared)
    if kinds == {"number"}:
        return forms.FloatField(help_text=hint(), **shared)
    if kinds == {"string"}:
        return forms.CharField(max_length=_MOST_TYPED, help_text=hint(), **shared)
    return JsonField(help_text=hint("In JSON."), **shared)


def _range(described: Json) -> str:
    least, most = described.get("minimum"), described.get("maximum")
    exclusive = described.get("exclusiveMinimum") or described.get("exclusiveMaximum")
    return "" if None in (least, most) or exclusive else f"{least} to {most}."


def _shown(value: Any) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    return words(value if isinstance(value, str) else json.dumps(value), 80)


def _at(document: Any, path: Path, default: Any) -> Any:
    for key in path:
        if not isinstance(document, dict) or key not in document:
            return default
        document = document[key]
    return document


def _put(document: Json, path: Path, value: Any) -> None:
    """Nothing, as an empty field gives, removes what lay there and any group that it empties."""
    key, rest = path[0], path[1:]
    if rest:
        inner = document[key] if isinstance(document.get(key), dict) else {}
        _put(inner, rest, value)
        value = inner or None
    if value is None or value == "":
        document.pop(key, None)
    else:
        document[key] = int(value) if isinstance(value, float) and value.is_integer() else value
