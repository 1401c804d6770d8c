"""Sizes are written in typed fields or, as they once were, under `parameters`. Both are read."""

from collections.abc import Iterable
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from chandlery.contract.errors import Problem
from chandlery.contract.kinds.service_spec import ServiceSpec
from chandlery.contract.meta import Json, value_at
from chandlery.contract.quantities import QuantityError
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.bounds import CPU, DIMENSIONS, INSTANCES, MEMORY, STORAGE

VERSION = "engineVersion"
STORAGE_CLASS = "storage.class"
# From the typed field's path to the older one, under `parameters`.
OLDER_PATHS = {
    CPU.field: "cpu",
    MEMORY.field: "memory",
    STORAGE.field: "storage.size",
    INSTANCES.field: "instances",
    STORAGE_CLASS: "storage.class",
    VERSION: "version",
}


@dataclass(frozen=True)
class Asked:
    """What a spec itself says, in one spelling and before any default."""

    values: dict[str, Any]
    """By typed path: sizes as numbers, the version and the storage class as text."""
    parameters: Json
    problems: list[Problem]


def read(spec: ServiceSpec) -> Asked:
    typed, values, problems = spec.to_json(), {}, []
    parsers: dict[str, Any] = {each.field: each.parse for each in DIMENSIONS} | {
        VERSION: str,
        STORAGE_CLASS: str,
    }
    for field, parse in parsers.items():
        older = value_at(spec.parameters, OLDER_PATHS[field]) if field in OLDER_PATHS else None
        try:
            given = [parse(each) for each in (value_at(typed, field), older) if each is not None]
        except QuantityError as error:
            problems.append(Problem(Reason.PARAMETER_SCHEMA_REJECTED, str(error), field))
            continue
        if len(set(given)) > 1:
            message = "It is also given under spec.parameters, with another value. Remove that one."
            problems.append(Problem(Reason.PARAMETER_SCHEMA_REJECTED, message, field))
        elif given:
            values[field] = given[0]
    return Asked(values, _without(spec.parameters, OLDER_PATHS.values()), problems)


def _without(parameters: Json, paths: Iterable[str]) -> Json:
    rest = deepcopy(parameters)
    for path in paths:
        parent, _, key = path.rpartition(".")
        holder = rest.get(parent) if parent else rest
        if isinstance(holder, dict):
            holder.pop(key, None)
            if parent and not holder:
                del rest[parent]
    return rest
