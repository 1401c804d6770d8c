"""What the console, REST and the CLI carry over from a backup's source to a new service."""

from collections.abc import Iterator
from copy import deepcopy

from chandlery.contract.errors import Problem
from chandlery.contract.kinds.blueprint import Blueprint
from chandlery.contract.kinds.plan import PlanSpec
from chandlery.contract.kinds.service_status import Configuration, EffectiveConfiguration
from chandlery.contract.meta import Json, put_at, value_at
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.bounds import DIMENSIONS, INSTANCES, REPLICAS, Bound, bounds_of
from chandlery.contract.rules.deletion import default_policy
from chandlery.contract.rules.differences import NOT_SET, Change, differences
from chandlery.contract.rules.spellings import STORAGE_CLASS

# These open a service up, so a copy gets them only when someone asks.
_NEVER_CARRIED = ("breakGlass", "expose")
# Each of these members holds all of the data, so a plan may have fewer.
_COPIES = (INSTANCES, REPLICAS)


def carried_spec(source: EffectiveConfiguration, plan: PlanSpec, blueprint: Blueprint) -> Json:
    """Returns the source's size, parameters and settings, as fields of a ManagedService's spec.

    A size below the plan's least is raised. One above its most stays, for `plan_problems` to name.
    """
    parameters = _parameters_in_force(source, blueprint)
    spec: Json = {
        "parameters": {k: v for k, v in parameters.items() if k not in _NEVER_CARRIED},
        "deletionPolicy": default_policy(plan),
    }
    for bound in bounds_of(plan).values():
        put_at(
            spec, bound.dimension.field, bound.dimension.to_spec_value(_carried_size(source, bound))
        )
    if source.storage_class in plan.capacity.allowed_storage_classes:
        put_at(spec, STORAGE_CLASS, source.storage_class)
    return spec


def plan_problems(
    source: EffectiveConfiguration, plan: PlanSpec, changes: Json
) -> Iterator[Problem]:
    """Yields each size of the source that the plan cannot give, unless `changes` replaces it."""
    for bound in bounds_of(plan).values():
        dimension, size = bound.dimension, _carried_size(source, bound)
        if size > bound.maximum and value_at(changes, dimension.field) is None:
            message = (
                f"The source had {dimension.format(size)}, and this plan allows at most"
                f" {bound.maximum_display}. Give a smaller size, or choose another plan."
            )
            yield Problem(Reason.PARAMETER_SCHEMA_REJECTED, message, dimension.field)


def comparison(
    source: EffectiveConfiguration, target: Configuration, blueprint: Blueprint
) -> Iterator[Change]:
    """Yields every size, parameter and setting of the source beside the new service's."""
    for dimension in DIMENSIONS:
        sizes = [getattr(shape, dimension.key) for shape in (source, target)]
        if None not in sizes:
            label = dimension.label if dimension.to_spec_value is int else f"{dimension.label} each"
            yield Change(label, *(dimension.format(dimension.parse(size)) for size in sizes))
    before, after = (
        {_label(change.label, blueprint): change.after for change in differences({}, parameters)}
        for parameters in (_parameters_in_force(source, blueprint), target.parameters)
    )
    for key in before | after:
        yield Change(key, before.get(key, NOT_SET), after.get(key, NOT_SET))


def _label(path: str, blueprint: Blueprint) -> str:
    schema_path = "".join(f"properties.{key}." for key in path.split("."))
    title: str | None = value_at(blueprint.parameters, f"{schema_path}title")
    return title or path.removeprefix(f"{blueprint.settings_path}.")


def _carried_size(source: EffectiveConfiguration, bound: Bound) -> int:
    had = getattr(source, bound.dimension.key)
    size = bound.default if had is None else bound.dimension.parse(had)
    if bound.dimension in _COPIES:
        return bound.default if size < bound.minimum else min(size, bound.maximum)
    return max(size, bound.minimum)


def _parameters_in_force(source: EffectiveConfiguration, blueprint: Blueprint) -> Json:
    """Operations set and reset settings without touching the parameters that declared them."""
    parameters = deepcopy(source.parameters)
    if blueprint.settings_path:
        put_at(parameters, blueprint.settings_path, dict(source.settings) or None)
    return {key: value for key, value in parameters.items() if value != {}}
