"""The OpenAPI document as a page. Swagger UI would need a weaker content security policy."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.html import escape, format_html, format_html_join
from django.utils.safestring import SafeString, mark_safe
from django.views.decorators.http import require_safe

from chandlery.contract.meta import Json
from chandlery.contract.names import MAX_NAME_LENGTH
from chandlery.core.rest import bodies, paging
from chandlery.core.rest.middleware import API_ROOT
from console.api.openapi import ERROR_DESCRIPTIONS, build_openapi_document

_BOUND_LABELS = {"minimum": "from", "maximum": "up to", "maxLength": "length up to"}


@dataclass(frozen=True)
class ReferenceField:
    """A parameter, or a field of a body."""

    name: str
    type: SafeString
    description: SafeString
    notes: str


@dataclass(frozen=True)
class ReferenceEndpoint:
    id: str
    method: str
    path: str
    summary: str
    description: SafeString
    parameters: list[ReferenceField]
    body: SafeString | None
    responses: list[tuple[str, str, SafeString]]


@require_safe
def reference_page(request: HttpRequest) -> HttpResponse:
    whole, groups = build_openapi_document(), dict[str, list[ReferenceEndpoint]]()
    for path, methods in whole["paths"].items():
        for method, operation in methods.items():
            endpoint = _build_endpoint(method, path.removeprefix(f"/{API_ROOT[:-1]}"), operation)
            groups.setdefault(operation["tags"][0], []).append(endpoint)
    base = f"{settings.CONSOLE_URL}/{API_ROOT}"
    context = {
        "groups": groups,
        "shapes": {
            name: (_format_description(schema), list(_list_fields(schema)))
            for name, schema in whole["components"]["schemas"].items()
            if "properties" in schema
        },
        "errors": [
            (status.value, _format_inline_code(words))
            for status, words in ERROR_DESCRIPTIONS.items()
        ],
        "example": f'curl -H "Authorization: Bearer $TOKEN" {base}me',
        "limits": {
            "Body": f"{bodies.MAX_BODY_BYTES // 1024} KiB, {bodies.MAX_BODY_DEPTH} levels deep",
            "Rate": f"{settings.API_REQUESTS_PER_MINUTE:,} requests a minute for each account",
            "Page": f"{paging.MAX_PAGE_SIZE} items",
        },
    }
    return render(request, "api/reference.html", context)


def _build_endpoint(method: str, path: str, operation: Json) -> ReferenceEndpoint:
    parameters = [
        _build_field(each["name"], each["schema"] | each, each["required"], each["in"])
        for each in operation["parameters"]
        if each["in"] != "path"
    ]
    body = operation.get("requestBody")
    return ReferenceEndpoint(
        operation["operationId"],
        method.upper(),
        path,
        operation["summary"],
        _format_description(operation),
        parameters,
        _format_type(_json_schema(body)) if body else None,
        [
            (status, each["description"], _format_type(_json_schema(each)))
            for status, each in operation["responses"].items()
            if "content" in each
        ],
    )


def _json_schema(message: Json) -> Json:
    schema: Json = message["content"]["application/json"]["schema"]
    return schema


def _list_fields(schema: Json) -> Iterator[ReferenceField]:
    # Only a request's body refuses other keys, and only there does "required" tell anything.
    asked = schema.get("required", ()) if schema.get("additionalProperties") is False else ()
    for name, each in sorted(schema["properties"].items(), key=lambda each: each[0] not in asked):
        yield _build_field(name, each, name in asked)


def _build_field(name: str, schema: Json, required: bool, place: str = "") -> ReferenceField:
    plain = schema.get("anyOf", [schema])[0]
    if plain.get("maxLength") == MAX_NAME_LENGTH:  # Any name's. Its own rule is in its words.
        plain = {}
    notes = [
        place,
        "required" if required else "",
        f"default {json.dumps(schema['default'])}" if schema.get("default") else "",
        *(f"{words} {plain[key]:,}" for key, words in _BOUND_LABELS.items() if plain.get(key)),
    ]
    return ReferenceField(
        name, _format_type(schema), _format_description(schema), ", ".join(filter(None, notes))
    )


def _format_type(schema: Json) -> SafeString:
    if name := schema.get("$ref", "").rpartition("/")[2]:
        named = build_openapi_document()["components"]["schemas"][name]
        if "properties" in named:
            return format_html('<a href="#shape-{0}">{0}</a>', name)
        return _format_type(named)
    if options := schema.get("anyOf") or schema.get("allOf"):
        return format_html_join(" or ", "{}", ((_format_type(each),) for each in options))
    if "enum" in schema:
        return format_html_join(", ", "<code>{}</code>", ((each,) for each in schema["enum"]))
    if "items" in schema:
        return format_html("list of {}", _format_type(schema["items"]))
    if isinstance(values := schema.get("additionalProperties"), dict):
        return format_html("map of {}", _format_type(values))
    return escape(schema.get("format") or schema.get("type", "any"))


def _format_description(described: Json) -> SafeString:
    return _format_inline_code(described.get("description", ""))


def _format_inline_code(text: str) -> SafeString:
    return mark_safe(re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text)))  # noqa: S308
