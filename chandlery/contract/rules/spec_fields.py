"""Reads a spec's sizes from its typed fields, and from their legacy paths under `parameters`."""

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
    """The values that a spec sets explicitly, under their typed paths and without defaults."""

    values: dict[str, Any]
    """The values by typed path: sizes as numbers, the version and the storage class as text."""
    parameters: Json
    problems: list[Problem]


def read_requested_values(spec: ServiceSpec) -> RequestedValues:
    typed, values, problems = spec.to_json(), {}, []
    parsers: dict[str, Any] = {dimension.field: dimension.parse for dimension in DIMENSIONS} | {
        VERSION_FIELD: str,
        STORAGE_CLASS_FIELD: str,
    }
    for field, parse in parsers.items():
        legacy = get_path(spec.parameters, LEGACY_PATHS[field]) if field in LEGACY_PATHS else None
        try:
            parsed = [parse(raw) for raw in (get_path(typed, field), legacy) if raw is not None]
        except QuantityError as error:
            problems.append(Problem(Reason.PARAMETER_SCHEMA_REJECTED, str(error), field))
            continue
        if len(set(parsed)) > 1:
            message = "spec.parameters gives this field another value. Remove that one."
            problems.append(Problem(Reason.PARAMETER_SCHEMA_REJECTED, message, field))
        elif parsed:
            values[field] = parsed[0]
    return RequestedValues(values, _without_paths(spec.parameters, LEGACY_PATHS.values()), problems)


def _without_paths(parameters: Json, paths: Iterable[str]) -> Json:
    rest = deepcopy(parameters)
    for path in paths:
        parent, _, key = path.rpartition(".")
        container = rest.get(parent) if parent else rest
        if isinstance(container, dict):
            container.pop(key, None)
            if parent and not container:
                del rest[parent]
    return rest
