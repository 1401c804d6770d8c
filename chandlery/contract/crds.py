"""Turns the typed kinds into CustomResourceDefinitions. `scripts/generate` writes them out."""

from chandlery.contract.documents import to_yaml
from chandlery.contract.kinds import KINDS
from chandlery.contract.meta import Json, PrinterColumn, Resource

_AGE_COLUMN = PrinterColumn("Age", ".metadata.creationTimestamp", "date")
_HEADER = "# Generated from chandlery/contract/kinds by scripts/generate. Do not edit.\n"


def build_crd_files() -> dict[str, str]:
    return {f"{kind.API.plural}.yaml": _HEADER + to_yaml([build_crd(kind)]) for kind in KINDS}


def build_crd(kind: type[Resource]) -> Json:
    source = kind.model_json_schema(by_alias=True)
    schema = _to_structural_schema(source, source.pop("$defs"))
    schema["properties"] |= {
        "apiVersion": {"type": "string"},
        "kind": {"type": "string"},
        "metadata": {"type": "object"},
    }
    schema["required"].remove("metadata")
    if not schema["required"]:
        del schema["required"]
    version = {
        "name": kind.API.api_version.rpartition("/")[2],
        "served": True,
        "storage": True,
        "additionalPrinterColumns": [
            _printer_column(column) for column in (*kind.COLUMNS, _AGE_COLUMN)
        ],
        "subresources": {"status": {}} if "status" in schema["properties"] else {},
        "schema": {"openAPIV3Schema": schema},
    }
    labels = {"labels": kind.CRD_LABELS} if kind.CRD_LABELS else {}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{kind.API.plural}.{kind.API.group}", **labels},
        "spec": {
            "group": kind.API.group,
            "scope": "Namespaced" if kind.API.namespaced else "Cluster",
            "names": {
                "kind": kind.API.kind,
                "plural": kind.API.plural,
                "singular": kind.API.kind.lower(),
                "shortNames": list(kind.SHORT_NAMES),
            },
            "versions": [version],
        },
    }


def _printer_column(column: PrinterColumn) -> Json:
    spec: Json = {"name": column.name, "type": column.type, "jsonPath": column.path}
    return spec | {"priority": 1} if column.wide else spec


def _to_structural_schema(node: Json, definitions: Json) -> Json:
    """Converts to a Kubernetes structural schema: no `$ref`, null branch or `const`."""
    node = dict(node)
    if "anyOf" in node:
        (branch,) = (option for option in node.pop("anyOf") if option.get("type") != "null")
        node = branch | node
    if "$ref" in node:
        node = definitions[node.pop("$ref").rpartition("/")[2]] | node
    if "const" in node:
        node["enum"] = [node.pop("const")]
    node.pop("title", None)
    if not isinstance(node.get("default"), int | str) or node["default"] == "":
        node.pop("default", None)
    if "description" in node:
        node["description"] = " ".join(node["description"].split())
    for key in ("items", "additionalProperties"):
        if key in node:
            node[key] = _to_structural_schema(node[key], definitions)
    if "properties" in node:
        fields = {
            name: _to_structural_schema(field, definitions)
            for name, field in node["properties"].items()
        }
        node["properties"] = fields
        frozen = [
            _immutability_rule(name)
            for name, field in fields.items()
            if field.pop("x-immutable", False)
        ]
        if frozen:
            node["x-kubernetes-validations"] = [*node.get("x-kubernetes-validations", []), *frozen]
    return node


def _immutability_rule(field: str) -> Json:
    # On the parent, because a rule on the field itself is skipped when the field comes or goes.
    new, old = f"self.{field}", f"oldSelf.{field}"
    return {
        "rule": f"has({new}) == has({old}) && (!has({new}) || {new} == {old})",
        "message": f"{field} cannot be edited after creation",
        "fieldPath": f".{field}",
    }
