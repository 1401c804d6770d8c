"""Validates a preset's parameters, which the tenant's own will complete."""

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
    """Drops required keys from objects. Objects in lists are not merged, so they keep theirs."""
    if not isinstance(schema, dict):
        return schema
    relaxed = {key: value for key, value in schema.items() if key not in _REQUIREMENT_KEYWORDS}
    for key in relaxed.keys() & {"properties", "patternProperties"}:
        relaxed[key] = {name: _relax_schema(child) for name, child in relaxed[key].items()}
    for key in relaxed.keys() & {"additionalProperties", "then", "else"}:
        relaxed[key] = _relax_schema(relaxed[key])
    for key in relaxed.keys() & {"allOf", "anyOf", "oneOf"}:
        relaxed[key] = [_relax_schema(child) for child in relaxed[key]]
    if "oneOf" in relaxed:
        # Incomplete parameters may match several alternatives.
        relaxed["allOf"] = [*relaxed.get("allOf", ()), {"anyOf": relaxed.pop("oneOf")}]
    return relaxed
