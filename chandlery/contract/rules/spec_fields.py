"""Sizes are written in typed fields or, as they once were, under `parameters`. Both are read."""

from collections.abc import Iterable
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from chandlery.contract.errors import Problem
from chandlery.contract.kinds.service_spec import ServiceSpec
from chandlery.contract.meta import Json, get_path
from chandlery.contract.quantities import QuantityError
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.bounds import CPU, DIMENSIONS, INSTANCES, MEMORY, STORAGE

VERSION_FIELD = "engineVersion"
STORAGE_CLASS_FIELD = "storage.class"
# From the typed field's path to the older one, under `parameters`.
LEGACY_PATHS = {
    CPU.field: "cpu",
    MEMORY.field: "memory",
    STORAGE.field: "storage.size",
    INSTANCES.field: "instances",
    STORAGE_CLASS_FIELD: "storage.class",
    VERSION_FIELD: "version",
}


@dataclass(frozen=True)
class RequestedValues:
    """What a spec itself says, in one spelling and before any default."""

    values: dict[str, Any]
    """By typed path: sizes as numbers, the version and the storage class as text."""
    parameters: Json
    problems: list[Problem]


def read_requested_values(spec: ServiceSpec) -> RequestedValues:
    typed, values, problems = spec.to_json(), {}, []
    parsers: dict[str, Any] = {each.field: each.parse for each in DIMENSIONS} | {
        VERSION_FIELD: str,
        STORAGE_CLASS_FIELD: str,
    }
    for field, parse in parsers.items():
        older = get_path(spec.parameters, LEGACY_PATHS[field]) if field in LEGACY_PATHS else None
        try:
            given = [parse(each) for each in (get_path(typed, field), older) if each is not None]
        except QuantityError as error:
            problems.append(Problem(Reason.PARAMETER_SCHEMA_REJECTED, str(error), field))
            continue
        if len(set(given)) > 1:
            message = "It is also given under spec.parameters, with another value. Remove that one."
            problems.append(Problem(Reason.PARAMETER_SCHEMA_REJECTED, message, field))
        elif given:
            values[field] = given[0]
    return RequestedValues(values, _without_paths(spec.parameters, LEGACY_PATHS.values()), problems)


def _without_paths(parameters: Json, paths: Iterable[str]) -> Json:
    rest = deepcopy(parameters)
    for path in paths:
        parent, _, key = path.rpartition(".")
        holder = rest.get(parent) if parent else rest
        if isinstance(holder, dict):
            holder.pop(key, None)
            if parent and not holder:
                del rest[parent]
    return rest
