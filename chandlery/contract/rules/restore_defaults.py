"""What the console, REST and the CLI carry over from a backup's source to a new service."""

from collections.abc import Iterator
from copy import deepcopy

from chandlery.contract.errors import Problem
from chandlery.contract.kinds.blueprint import Blueprint
from chandlery.contract.kinds.plan import PlanSpec
from chandlery.contract.kinds.service_status import Configuration, EffectiveConfiguration
from chandlery.contract.meta import Json, get_path, set_path
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.address_ranges import ALLOWED_CIDRS_PATH
from chandlery.contract.rules.bounds import (
    DIMENSIONS,
    INSTANCES,
    REPLICAS,
    SizeRange,
    get_size_ranges,
)
from chandlery.contract.rules.deletion import default_deletion_policy
from chandlery.contract.rules.diffs import NOT_SET, FieldChange, diff_fields
from chandlery.contract.rules.spec_fields import STORAGE_CLASS_FIELD

# These open a service up, so a copy gets them only when someone asks.
_NEVER_INHERITED = ("breakGlass", "expose")
# Each of these members holds all of the data, so a plan may have fewer.
_REPLICA_DIMENSIONS = (INSTANCES, REPLICAS)


def inherited_spec(source: EffectiveConfiguration, plan: PlanSpec, blueprint: Blueprint) -> Json:
    """Returns the source's size, parameters and settings, as fields of a ManagedService's spec.

    A size below the plan's minimum is raised. One above its maximum stays, for
    `inherited_size_problems` to report.
    """
    parameters = _effective_parameters(source, blueprint)
    spec: Json = {
        "parameters": {k: v for k, v in parameters.items() if k not in _NEVER_INHERITED},
        "deletionPolicy": default_deletion_policy(plan),
    }
    # Without them, the copy would admit clients that its source refuses.
    if ranges := get_path(parameters, ALLOWED_CIDRS_PATH):
        set_path(spec["parameters"], ALLOWED_CIDRS_PATH, ranges)
    for bound in get_size_ranges(plan).values():
        set_path(
            spec,
            bound.dimension.field,
            bound.dimension.to_spec_value(_inherited_size(source, bound)),
        )
    if source.storage_class in plan.capacity.allowed_storage_classes:
        set_path(spec, STORAGE_CLASS_FIELD, source.storage_class)
    return spec


def inherited_size_problems(
    source: EffectiveConfiguration, plan: PlanSpec, changes: Json
) -> Iterator[Problem]:
    """Yields each size of the source that the plan cannot give, unless `changes` replaces it."""
    for bound in get_size_ranges(plan).values():
        dimension, size = bound.dimension, _inherited_size(source, bound)
        if size > bound.maximum and get_path(changes, dimension.field) is None:
            message = (
                f"The source had {dimension.format(size)}, and this plan allows at most"
                f" {bound.maximum_display}. Give a smaller size, or choose another plan."
            )
            yield Problem(Reason.PARAMETER_SCHEMA_REJECTED, message, dimension.field)


def compare_configurations(
    source: EffectiveConfiguration, target: Configuration, blueprint: Blueprint
) -> Iterator[FieldChange]:
    """Yields every size, parameter and setting of the source beside the new service's."""
    for dimension in DIMENSIONS:
        sizes = [getattr(config, dimension.key) for config in (source, target)]
        if None not in sizes:
            label = dimension.label if dimension.to_spec_value is int else f"{dimension.label} each"
            yield FieldChange(label, *(dimension.format(dimension.parse(size)) for size in sizes))
    before, after = (
        {_label(change.label, blueprint): change.after for change in diff_fields({}, parameters)}
        for parameters in (_effective_parameters(source, blueprint), target.parameters)
    )
    for key in before | after:
        yield FieldChange(key, before.get(key, NOT_SET), after.get(key, NOT_SET))


def _label(path: str, blueprint: Blueprint) -> str:
    schema_path = "".join(f"properties.{key}." for key in path.split("."))
    title: str | None = get_path(blueprint.parameters, f"{schema_path}title")
    return title or path.removeprefix(f"{blueprint.settings_path}.")


def _inherited_size(source: EffectiveConfiguration, bound: SizeRange) -> int:
    value = getattr(source, bound.dimension.key)
    size = bound.default if value is None else bound.dimension.parse(value)
    if bound.dimension in _REPLICA_DIMENSIONS:
        return bound.default if size < bound.minimum else min(size, bound.maximum)
    return max(size, bound.minimum)


def _effective_parameters(source: EffectiveConfiguration, blueprint: Blueprint) -> Json:
    """Returns the parameters with the settings in force, which operations may have changed."""
    parameters = deepcopy(source.parameters)
    if blueprint.settings_path:
        set_path(parameters, blueprint.settings_path, dict(source.settings) or None)
    return {key: value for key, value in parameters.items() if value != {}}
