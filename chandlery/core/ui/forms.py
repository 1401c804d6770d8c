"""Base forms and fields. A command's errors appear on the fields that caused them."""

import re
from collections.abc import Callable, Mapping
from http import HTTPStatus
from typing import Any, ClassVar
from uuid import uuid4

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.http import url_has_allowed_host_and_scheme

from chandlery.contract.errors import ChandleryError, ErrorHandler, Problem, RefusedError
from chandlery.contract.meta import Json
from chandlery.contract.names import MAX_NOTE_LENGTH

PARAMETER_PREFIX = "param_"


def strip_list_index(path: str) -> str:
    """Turns the path of a list's item into that of the list, which one field holds."""
    return re.sub(r"(\.[0-9]+|\[[0-9]+\])$", "", path)


class Form(forms.Form):
    # Maps a path in a spec to the name of the field that sets it.
    FIELD_FOR_PATH: ClassVar[Mapping[str, str]] = {}

    def add_problem(self, problem: Problem) -> None:
        path = strip_list_index(problem.field)
        name = self.FIELD_FOR_PATH.get(path) or path.replace("parameters.", PARAMETER_PREFIX)
        self.add_error(name if name in self.fields else None, problem.message)

    def add_command_error(self, error: ChandleryError) -> None:
        if isinstance(error, RefusedError):
            for problem in error.problems:
                self.add_problem(problem)
        else:
            self.add_error(None, str(error))

    def catch_errors(self) -> ErrorHandler[ChandleryError]:
        """Adds a failed command's errors to the form, which keeps its input."""
        return ErrorHandler(self.add_command_error, ChandleryError)

    def add_parameters(self, schema: Json) -> None:
        """Adds a field for each simple property of a blueprint's schema, which validates them."""
        for key, definition in ordered_properties(schema.get("properties", {})):
            if field := build_parameter_field(
                key, definition, required=key in schema.get("required", ())
            ):
                self.fields[PARAMETER_PREFIX + key] = field

    def parameter_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in self.fields if name.startswith(PARAMETER_PREFIX)]

    def parameters(self) -> Json:
        return {
            name.removeprefix(PARAMETER_PREFIX): value
            for name, value in self.cleaned_data.items()
            if name.startswith(PARAMETER_PREFIX) and value not in (None, "")
        }


class FilterForm(forms.Form):
    """The filters of a list, read from the query string. Invalid ones match nothing."""

    @property
    def is_filtered(self) -> bool:
        return not self.is_valid() or any(
            value for name, value in self.cleaned_data.items() if name != "sort"
        )


class CountField(forms.IntegerField):
    def __init__(self, **options: Any) -> None:
        super().__init__(error_messages={"invalid": "Enter a whole number, such as 3."}, **options)


class StringListField(forms.CharField):
    """A list, typed with commas or spaces between its items."""

    def to_python(self, value: Any) -> Any:
        return self.prepare_value(value).replace(",", " ").split() or None

    def prepare_value(self, value: Any) -> str:
        return ", ".join(value) if isinstance(value, list) else str(value or "")


_PARAMETER_FIELDS: dict[str, type[forms.Field]] = {
    "string": forms.CharField,
    "integer": CountField,
    "boolean": forms.BooleanField,
}


def ordered_properties(properties: Json) -> list[tuple[str, Json]]:
    """Sorts properties by their `x-order`, since the API server sorts a schema's keys by name."""
    return sorted(properties.items(), key=lambda item: item[1].get("x-order", 0))


def build_parameter_field(key: str, schema: Json, *, required: bool = False) -> forms.Field | None:
    is_list = schema["type"] == "array" and "title" in schema
    field_class = StringListField if is_list else _PARAMETER_FIELDS.get(str(schema["type"]))
    if field_class is None or schema.get("x-hidden"):
        return None
    choices = [(value, value) for value in schema.get("enum", ())]
    if choices and not (required or "default" in schema):
        choices.insert(0, ("", "Not set"))
    return field_class(
        label=schema.get("title", key),
        help_text=schema.get("description", ""),
        initial=schema.get("default"),
        required=required,
        widget=forms.Select(choices=choices) if choices else None,
    )


class NoteField(forms.CharField):
    def __init__(self, help_text: str = "", **options: Any) -> None:
        hint = f"{help_text} At most {MAX_NOTE_LENGTH} characters.".strip()
        super().__init__(
            max_length=MAX_NOTE_LENGTH,
            help_text=hint,
            widget=forms.Textarea({"rows": 3}),
            **options,
        )

    def to_python(self, value: Any) -> str:
        # Browsers send each line break as two characters, though they count it as one.
        return re.sub(r"\r\n?", "\n", super().to_python(value) or "")


class OptionsField(forms.TypedChoiceField):
    """Radio buttons, each with a title and a sentence on what it means."""

    widget = forms.RadioSelect

    def __init__(
        self, options: Mapping[Any, tuple[str, str]], coerce: Callable[[str], Any], **rest: Any
    ) -> None:
        super().__init__(
            choices=[(value, title) for value, (title, _) in options.items()], coerce=coerce, **rest
        )
        self.options = options


def new_request_key() -> str:
    return uuid4().hex


def request_key_field() -> forms.Field:
    """Builds a hidden idempotency key, so that submitting a form twice creates one object."""
    return forms.RegexField(r"^[0-9a-f]{32}\Z", widget=forms.HiddenInput, initial=new_request_key)


def get_post_data(request: HttpRequest) -> Mapping[str, Any] | None:
    return request.POST if request.method == "POST" else None


def is_preview_request(request: HttpRequest) -> bool:
    """Whether the preview button was pressed, which refreshes a preview without JavaScript."""
    return "preview" in request.POST


def get_next_url(request: HttpRequest, default: str) -> str:
    """Returns the form's `next` URL if it is a page of this console, or else the default."""
    url = request.POST.get("next", "")
    safe = url.startswith("/") and url_has_allowed_host_and_scheme(url, None)
    return url if safe else default


def render_form(
    request: HttpRequest, template: str, form: forms.BaseForm, context: Json
) -> HttpResponse:
    """Renders a form's page, with status 422 after a POST, which must have been refused."""
    status = HTTPStatus.UNPROCESSABLE_ENTITY if request.method == "POST" else HTTPStatus.OK
    return render(request, template, context | {"form": form}, status=status)
