"""Selects the parameters of a family that the Settings page offers."""

from collections.abc import Iterator
from typing import Any

from chandlery.contract.kinds import ServiceDataPlane
from chandlery.contract.kinds.blueprint import Blueprint, MutationClass
from chandlery.contract.kinds.plan import PlanSpec
from chandlery.contract.meta import Json, get_path, set_path
from chandlery.contract.rules import planes
from chandlery.contract.rules.address_ranges import ALLOWED_CIDRS_PATH
from chandlery.contract.rules.entitlements import entitlement_problems
from chandlery.core.ui.forms import ordered_properties


def list_editable_parameters(
    blueprint: Blueprint, plan: PlanSpec, plane: ServiceDataPlane | None, values: Json
) -> Iterator[tuple[str, str, Json]]:
    """Yields each editable parameter as its section's title, its dotted path and its schema.

    A titled parameter or group is left out while it is unset and could not be turned on.
    """

    def allowed(path: str, value: Any) -> bool:
        trial: Json = {}
        set_path(trial, path, value)
        return not any(entitlement_problems(trial, plan)) and not (
            plane and any(planes.missing_capabilities(plane, plan, trial))
        )

    for key, outer in ordered_properties(blueprint.parameters["properties"]):
        if "title" not in outer:
            continue
        inner = {
            f"{key}.{name}": schema
            for name, schema in ordered_properties(outer.get("properties", {}))
        }
        members = {
            path: schema
            for path, schema in (inner or {key: outer}).items()
            if blueprint.mutation_classes.get(path) is MutationClass.ONLINE_DESIRED
            and "type" in schema
        }
        if list(members) == [ALLOWED_CIDRS_PATH]:
            if plane and (plane.status.public_host or get_path(values, ALLOWED_CIDRS_PATH)):
                schema = add_provider_ranges(members[ALLOWED_CIDRS_PATH], plane)
                yield outer["title"], ALLOWED_CIDRS_PATH, schema
            continue
        if not members:
            continue
        path, switch = next(iter(members.items()))
        if key in values or any(allowed(path, value) for value in _enabling_values(switch)):
            yield from ((outer["title"], path, schema) for path, schema in members.items())


def add_provider_ranges(schema: Json, plane: ServiceDataPlane) -> Json:
    """Returns the schema of a service's allowed addresses, with the provider's in its hint."""
    ranges = ", ".join(plane.status.allowed_cidrs or ()) or "no other machine"
    return schema | {"description": f"{schema['description'].removesuffix('.')}: {ranges}."}


def _enabling_values(switch: Json) -> list[Any]:
    if "enum" in switch:
        return [value for value in switch["enum"] if value != switch.get("default")]
    return [1 if switch["type"] == "integer" else True]
