"""Renders the manual's CRD reference from the schemas that the API server is given."""

import json
from collections.abc import Iterator

from chandlery.contract.crds import build_crd
from chandlery.contract.kinds import KINDS
from chandlery.contract.meta import Json

FOLDER = "docs/reference/crds"
_NOTICE = "<!-- Generated from chandlery/contract/kinds by scripts/generate. Do not edit. -->"
_INTRODUCTION = """\
# CRD reference

These pages list every field of Chandlery's custom resources, as `kubectl explain` does.
[The Kubernetes API](kubernetes-api.md) shows how to use them. A default given here is filled
in by the API server. Only the controller writes `status`.

| Kind | API version | Scope | Description |
|---|---|---|---|"""
_CONSTRAINTS = {
    "default": "Default",
    "minimum": "Minimum",
    "maximum": "Maximum",
    "maxLength": "Maximum length",
    "maxItems": "Maximum items",
}
# A shorter structure is easier to read again than to look up.
_MIN_FIELDS_TO_LINK = 4


def render_pages() -> dict[str, str]:
    """Returns the index and one page for each kind, by their paths in the repository."""
    specs = sorted((build_crd(kind)["spec"] for kind in KINDS), key=lambda s: s["names"]["kind"])
    # A structure that recurs is listed once, where its path is shortest.
    places: dict[str, tuple[str, str]] = {}
    fields = [(spec["names"]["kind"], *field) for spec in specs for field in _walk(_schema(spec))]
    for kind, path, schema in sorted(fields, key=lambda field: field[1].count(".")):
        places.setdefault(_structure(schema), (kind, path))

    pages, index = {}, [_NOTICE, "", _INTRODUCTION]
    for spec in specs:
        kind, schema = spec["names"]["kind"], _schema(spec)
        version = f"`{spec['group']}/{spec['versions'][0]['name']}`"
        summary = _cell(schema["description"])
        index.append(
            f"| [{kind}](crds/{kind.lower()}.md) | {version} | {spec['scope']} | {summary} |"
        )
        lines = [_NOTICE, "", f"# {kind}", "", summary, ""]
        names = ", ".join(f"`{n}`" for n in (spec["names"]["plural"], *spec["names"]["shortNames"]))
        lines += [
            f"API version: {version}. Scope: {spec['scope']}. Names for kubectl: {names}.",
            "",
        ]
        lines += [
            "| Field | Type | Description |",
            "|---|---|---|",
            *_rows(kind, schema, "", places),
        ]
        pages[f"{FOLDER}/{kind.lower()}.md"] = "\n".join(lines) + "\n"
    return pages | {f"{FOLDER}.md": "\n".join(index) + "\n"}


def _schema(spec: Json) -> Json:
    schema: Json = spec["versions"][0]["schema"]["openAPIV3Schema"]
    return schema


def _element(schema: Json) -> tuple[str, Json]:
    """Returns the path suffix and schema of a list's items or a map's values, or else of itself."""
    for key, suffix in (("items", "[]"), ("additionalProperties", ".*")):
        if key in schema:
            inner_suffix, element = _element(schema[key])
            return suffix + inner_suffix, element
    return "", schema


def _children(schema: Json, path: str) -> Iterator[tuple[str, Json, bool]]:
    """Yields each field's path and schema, and whether it is required."""
    suffix, element = _element(schema)
    for name, field in element.get("properties", {}).items():
        if path or name not in ("apiVersion", "kind", "metadata"):
            yield f"{path}{suffix}.{name}".lstrip("."), field, name in element.get("required", ())


def _walk(schema: Json, path: str = "") -> Iterator[tuple[str, Json]]:
    for child, field, _ in _children(schema, path):
        yield child, field
        yield from _walk(field, child)


def _structure(schema: Json) -> str:
    return json.dumps(_element(schema)[1].get("properties"))


def _rows(kind: str, schema: Json, path: str, places: dict[str, tuple[str, str]]) -> Iterator[str]:
    for child, field, required in _children(schema, path):
        sentences = ["Required."] * required + [field.get("description", ""), *_constraints(field)]
        place = places[_structure(field)]
        linked = place != (kind, child) and len(list(_walk(field, child))) >= _MIN_FIELDS_TO_LINK
        if linked:
            owner = f"[{place[0]}]({place[0].lower()}.md)"
            sentences.append(f"The fields are those of `{place[1]}` in {owner}.")
        yield f"| `{child}` | {_type_name(field)} | {_cell(' '.join(sentences))} |"
        if not linked:
            yield from _rows(kind, field, child, places)


def _constraints(field: Json) -> Iterator[str]:
    if values := _element(field)[1].get("enum"):
        yield f"Values: {', '.join(f'`{value}`' for value in values if value != '')}."
    for key, label in _CONSTRAINTS.items():
        if key in field:
            value = field[key]
            yield f"{label}: `{value if isinstance(value, str) else json.dumps(value)}`."


def _type_name(field: Json) -> str:
    if "items" in field:
        return f"list of {_type_name(field['items'])}"
    if "additionalProperties" in field:
        return f"map of {_type_name(field['additionalProperties'])}"
    if field.get("x-kubernetes-int-or-string"):
        return "integer or string"
    return "timestamp" if field.get("format") == "date-time" else str(field.get("type", "any"))


def _cell(text: str) -> str:
    return text.replace("|", r"\|").strip()
