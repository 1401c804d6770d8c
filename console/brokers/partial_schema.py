"""Judging a preset's parameters, which a tenant's own will complete."""

import json
from collections.abc import Iterator
from typing import Any

from chandlery.contract.errors import Problem
from chandlery.contract.kinds.broker_catalog import BaseBrokerPlan
from chandlery.contract.meta import Json
from chandlery.contract.rules.brokers.schemas import parse_schema, schema_problems

_REQUIREMENT_KEYWORDS = ("required", "minProperties", "dependencies", "dependentRequired")


def validate_partial_parameters(plan: BaseBrokerPlan, parameters: Json) -> Iterator[Problem]:
    schema = plan.spec.schemas.create
    return schema_problems(schema and json.dumps(_relax_schema(parse_schema(schema))), parameters)


def _relax_schema(schema: Any) -> Any:
    """Demands no key of the objects that are merged. Those in a list are not, and must be whole."""
    if not isinstance(schema, dict):
        return schema
    kept = {key: each for key, each in schema.items() if key not in _REQUIREMENT_KEYWORDS}
    for key in kept.keys() & {"properties", "patternProperties"}:
        kept[key] = {name: _relax_schema(each) for name, each in kept[key].items()}
    for key in kept.keys() & {"additionalProperties", "then", "else"}:
        kept[key] = _relax_schema(kept[key])
    for key in kept.keys() & {"allOf", "anyOf", "oneOf"}:
        kept[key] = [_relax_schema(each) for each in kept[key]]
    if "oneOf" in kept:
        # What is incomplete may still fit several.
        kept["allOf"] = [*kept.get("allOf", ()), {"anyOf": kept.pop("oneOf")}]
    return kept
