"""Validates a rendered catalog offline, as the API server and the controller would."""

import json
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from functools import cache

from chandlery.cli.catalog.source_map import CatalogFinding, SourceMap
from chandlery.contract.crds import build_crd
from chandlery.contract.json_schema import DRAFT_4, SchemaValidator, SchemaViolation
from chandlery.contract.kinds import (
    KINDS,
    ConnectivityClass,
    ManagedServiceClass,
    ManagedServicePlan,
    ServiceDataPlane,
)
from chandlery.contract.kinds.blueprint import Blueprint
from chandlery.contract.meta import Json, Resource
from chandlery.contract.names import GROUP, Annotation, is_dns_label
from chandlery.contract.quantities import QuantityError, parse_bytes
from chandlery.contract.rules.plans import find_plan_problems
from chandlery.controller.families.registry import blueprints_for_driver

CATALOG_KINDS = {
    kind.API.kind: kind for kind in KINDS if not kind.API.namespaced and kind.API.group == GROUP
}
SchemaProblem = tuple[list[str], str]
_STRING_MAP_SCHEMA = {"type": "object", "additionalProperties": {"type": "string"}}


def validate_manifests(manifests: list[Json], sources: SourceMap) -> list[CatalogFinding]:
    findings, valid = [], []
    for manifest in manifests:
        problems = list(_schema_problems(manifest))
        findings += [sources.locate(manifest, *problem) for problem in problems]
        if not problems:
            valid.append((manifest, CATALOG_KINDS[manifest["kind"]].parse(manifest)))
    names = {(item["kind"], item["metadata"]["name"]) for item in manifests}
    families = {
        item.name: item.spec.family for _, item in valid if isinstance(item, ManagedServiceClass)
    }
    drivers = (item.spec.driver for _, item in valid if isinstance(item, ServiceDataPlane))
    blueprints = blueprints_for_driver(next(drivers, "local"))
    for manifest, resource in valid:
        for field, message in _semantic_problems(resource, names, families, blueprints):
            path = ["spec", *field.split(".")]
            findings.append(sources.locate(manifest, path, f"spec.{field}: {message}"))
    return findings


def _schema_problems(manifest: Json) -> Iterator[SchemaProblem]:
    kind = CATALOG_KINDS.get(manifest["kind"])
    if kind is None or manifest.get("apiVersion") != kind.API.api_version:
        kinds = ", ".join(CATALOG_KINDS)
        yield ["kind"], f"A catalog holds only {kinds}, of {KINDS[0].API.api_version}."
        return
    if not all(map(is_dns_label, str(manifest["metadata"]["name"]).split("."))):
        yield ["metadata", "name"], "A name has lowercase letters, digits, hyphens and dots."
    for violation in _validator(kind).find_violations(manifest):
        for path, message in _advise_on_yaml(violation):
            yield path, f"{'.'.join(path)}: {message}" if path else message


@cache
def _validator(kind: type[Resource]) -> SchemaValidator:
    version = build_crd(kind)["spec"]["versions"][0]
    schema = _forbid_unknown_fields(version["schema"]["openAPIV3Schema"])
    known = {"properties": {Annotation.CONSOLE: {"enum": ["enabled", "disabled"]}}}
    metadata = {"labels": _STRING_MAP_SCHEMA, "annotations": _STRING_MAP_SCHEMA | known}
    schema["properties"]["metadata"] = {"properties": metadata}
    return SchemaValidator(json.dumps(DRAFT_4 | schema))


def _forbid_unknown_fields(node: Json) -> Json:
    """Returns a schema that refuses unknown fields, as the API server does."""
    node = {
        key: _forbid_unknown_fields(child) if key in ("items", "additionalProperties") else child
        for key, child in node.items()
    }
    if node.get("x-kubernetes-int-or-string"):
        node["type"] = ["integer", "string"]
    if "properties" in node and "x-kubernetes-preserve-unknown-fields" not in node:
        fields = {key: _forbid_unknown_fields(child) for key, child in node["properties"].items()}
        node |= {"properties": fields, "additionalProperties": False}
    return node


def _advise_on_yaml(violation: SchemaViolation) -> Iterator[SchemaProblem]:
    """Gives advice on the usual mistakes in a YAML file, and otherwise the violation's message."""
    path, schema, value = violation.path, violation.schema, violation.value
    if violation.keyword == "additionalProperties":
        for key in sorted(value.keys() - schema["properties"].keys()):
            close = get_close_matches(key, schema["properties"], 1)
            hint = f" Did you mean {close[0]}?" if close else ""
            yield [*path, key], f"There is no such field.{hint}"
    elif value is None:
        yield path, "The field has no value. Give it one, or remove it."
    elif (
        violation.keyword == "type"
        and "string" in schema["type"]
        and not isinstance(value, dict | list)
    ):
        # Guessing would be wrong: YAML has already read 17.10 as 17.1.
        yield path, f"The value must be text, but YAML reads it as {value}. Put it in quotes."
    else:
        yield path, violation.message


def _semantic_problems(
    resource: Resource,
    names: set[tuple[str, str]],
    families: dict[str, str],
    blueprints: Mapping[str, Blueprint],
) -> Iterator[tuple[str, str]]:
    if isinstance(resource, ManagedServiceClass):
        blueprint = blueprints.get(resource.spec.family)
        expected = resource.spec.blueprint.expected_digest
        if blueprint is None:
            yield "family", f"There is no such family. Choose {' or '.join(blueprints)}."
        elif expected not in (None, blueprint.digest()):
            yield "blueprint.expectedDigest", f"This Chandlery's blueprint is {blueprint.digest()}."
    elif isinstance(resource, ManagedServicePlan):
        plan = resource.spec
        if (ManagedServiceClass.API.kind, plan.class_ref.name) not in names:
            yield "classRef.name", f"This cluster has no class {plan.class_ref.name}."
        for index, name in enumerate(plan.allowed_connectivity_classes):
            if (ConnectivityClass.API.kind, name) not in names:
                field = f"allowedConnectivityClasses.{index}"
                yield field, f"This cluster has no connectivity class {name}."
        blueprint = blueprints.get(families.get(plan.class_ref.name, ""))
        for problem in find_plan_problems(plan, blueprint):
            yield problem.field, problem.message
    elif isinstance(resource, ServiceDataPlane):
        for name, budget in resource.spec.storage_budgets.items():
            try:
                parse_bytes(budget)
            except QuantityError as error:
                yield f"storageBudgets.{name}", str(error)
