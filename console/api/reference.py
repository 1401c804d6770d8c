"""Renders the OpenAPI document as a page. Swagger UI would need a weaker CSP."""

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
    document, groups = build_openapi_document(), dict[str, list[ReferenceEndpoint]]()
    for path, methods in document["paths"].items():
        for method, operation in methods.items():
            endpoint = _build_endpoint(method, path.removeprefix(f"/{API_ROOT[:-1]}"), operation)
            groups.setdefault(operation["tags"][0], []).append(endpoint)
    base = f"{settings.CONSOLE_URL}/{API_ROOT}"
    context = {
        "groups": groups,
        "schemas": {
            name: (_format_description(schema), list(_list_fields(schema)))
            for name, schema in document["components"]["schemas"].items()
            if "properties" in schema
        },
        "errors": [
            (status.value, _format_inline_code(text)) for status, text in ERROR_DESCRIPTIONS.items()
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
        _build_field(
            parameter["name"],
            parameter["schema"] | parameter,
            parameter["required"],
            parameter["in"],
        )
        for parameter in operation["parameters"]
        if parameter["in"] != "path"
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
            (status, response["description"], _format_content(response))
            for status, response in operation["responses"].items()
            if "content" in response
        ],
    )


def _format_content(response: Json) -> SafeString:
    is_json = "application/json" in response["content"]
    return _format_type(_json_schema(response)) if is_json else escape("file")


def _json_schema(message: Json) -> Json:
    schema: Json = message["content"]["application/json"]["schema"]
    return schema


def _list_fields(schema: Json) -> Iterator[ReferenceField]:
    # "required" matters only in request bodies, which are the schemas that forbid extra keys.
    required = schema.get("required", ()) if schema.get("additionalProperties") is False else ()
    for name in sorted(schema["properties"], key=lambda name: name not in required):
        yield _build_field(name, schema["properties"][name], name in required)


def _build_field(name: str, schema: Json, required: bool, location: str = "") -> ReferenceField:
    plain = schema.get("anyOf", [schema])[0]
    if plain.get("maxLength") == MAX_NAME_LENGTH:  # The description has the real limit.
        plain = {}
    notes = [
        location,
        "required" if required else "",
        f"default {json.dumps(schema['default'])}" if schema.get("default") else "",
        *(f"{label} {plain[key]:,}" for key, label in _BOUND_LABELS.items() if plain.get(key)),
    ]
    return ReferenceField(
        name, _format_type(schema), _format_description(schema), ", ".join(filter(None, notes))
    )


def _format_type(schema: Json) -> SafeString:
    if name := schema.get("$ref", "").rpartition("/")[2]:
        named = build_openapi_document()["components"]["schemas"][name]
        if "properties" in named:
            return format_html('<a href="#schema-{0}">{0}</a>', name)
        return _format_type(named)
    if options := schema.get("anyOf") or schema.get("allOf"):
        return format_html_join(" or ", "{}", ((_format_type(option),) for option in options))
    if "enum" in schema:
        return format_html_join(", ", "<code>{}</code>", ((value,) for value in schema["enum"]))
    if "items" in schema:
        return format_html("list of {}", _format_type(schema["items"]))
    if isinstance(values := schema.get("additionalProperties"), dict):
        return format_html("map of {}", _format_type(values))
    return escape(schema.get("format") or schema.get("type", "any"))


def _format_description(schema: Json) -> SafeString:
    return _format_inline_code(schema.get("description", ""))


def _format_inline_code(text: str) -> SafeString:
    return mark_safe(re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text)))  # noqa: S308
