"""Judging a preset's parameters, which a tenant's own will complete."""

import json
from collections.abc import Iterator
from typing import Any

from chandlery.contract.errors import Problem
from chandlery.contract.kinds.broker_catalog import ListedPlan
from chandlery.contract.meta import Json
from chandlery.contract.rules.brokers.schemas import parsed, schema_problems

_DEMANDS = ("required", "minProperties", "dependencies", "dependentRequired")


def partial_problems(plan: ListedPlan, parameters: Json) -> Iterator[Problem]:
    schema = plan.spec.schemas.create
    return schema_problems(schema and json.dumps(_lenient(parsed(schema))), parameters)


def _lenient(schema: Any) -> Any:
    """Demands no key of the objects that are merged. Those in a list are not, and must be whole."""
    if not isinstance(schema, dict):
        return schema
    kept = {key: each for key, each in schema.items() if key not in _DEMANDS}
    for key in kept.keys() & {"properties", "patternProperties"}:
        kept[key] = {name: _lenient(each) for name, each in kept[key].items()}
    for key in kept.keys() & {"additionalProperties", "then", "else"}:
        kept[key] = _lenient(kept[key])
    for key in kept.keys() & {"allOf", "anyOf", "oneOf"}:
        kept[key] = [_lenient(each) for each in kept[key]]
    if "oneOf" in kept:
        # What is incomplete may still fit several.
        kept["allOf"] = [*kept.get("allOf", ()), {"anyOf": kept.pop("oneOf")}]
    return kept
