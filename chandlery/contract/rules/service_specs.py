"""Validates a service's spec against its plan, and fills in the plan's defaults."""

from collections.abc import Iterator, Sequence

from chandlery.contract.errors import Problem, refuse_if_any
from chandlery.contract.kinds.blueprint import Blueprint
from chandlery.contract.kinds.common import DeletionPolicy
from chandlery.contract.kinds.plan import PlanSpec
from chandlery.contract.kinds.service_spec import ServiceSpec
from chandlery.contract.kinds.service_status import EffectiveConfiguration, Provenance, ResolvedSpec
from chandlery.contract.meta import Json
from chandlery.contract.reasons import Reason
from chandlery.contract.rules import spec_fields
from chandlery.contract.rules.bounds import DIMENSIONS, REPLICAS, SHARDS, get_size_ranges
from chandlery.contract.rules.entitlements import entitlement_problems
from chandlery.contract.rules.parameters import schema_problems, with_defaults
from chandlery.contract.rules.plans import is_in_series, major_version, offered_versions
from chandlery.contract.rules.spec_fields import STORAGE_CLASS_FIELD, VERSION_FIELD

_SCHEMA_REJECTED = Reason.PARAMETER_SCHEMA_REJECTED


def resolve_spec(spec: ServiceSpec, plan: PlanSpec, blueprint: Blueprint) -> ResolvedSpec:
    """Returns the spec with the plan's defaults. Raises `RefusedError` with every problem."""
    requested, bounds = spec_fields.read_requested_values(spec), get_size_ranges(plan)
    problems = [*allow_list_problems(spec, plan), *requested.problems]
    sizes = {
        key: requested.values.get(bound.dimension.field, bound.default)
        for key, bound in bounds.items()
    }
    for dimension in DIMENSIONS:
        bound = bounds.get(dimension.key)
        if bound and not bound.allows(sizes[dimension.key]):
            message = bound.out_of_range_message(sizes[dimension.key])
            problems.append(Problem(_SCHEMA_REJECTED, message, dimension.field))
        elif not bound and dimension.field in requested.values:
            counted = "shards and replicasPerShard" if plan.topology.sharded else "instances"
            message = f"This plan counts in {counted}."
            problems.append(Problem(_SCHEMA_REJECTED, message, dimension.field))
    wanted = requested.values.get(VERSION_FIELD)
    restored = major_version(wanted or "") if spec.restore_from else ""
    versions = offered_versions(plan, restored) or offered_versions(plan)
    version = next((v for v in versions if wanted is None or is_in_series(v, wanted)), None)
    if version is None and spec.restore_from:
        # Its backup names a release, and the plan may name only the series.
        version = next(
            (v for v in versions if is_in_series(requested.values[VERSION_FIELD], v)), None
        )
    if version is None:
        message = f"This plan runs {' or '.join(versions)}. Choose that, or leave it out."
        problems.append(Problem(_SCHEMA_REJECTED, message, VERSION_FIELD))
    problems += storage_class_problems(requested.values.get(STORAGE_CLASS_FIELD), plan)
    problems += parameter_problems(requested.parameters, plan, blueprint)
    refuse_if_any(problems)

    values: Json = {key: bounds[key].dimension.to_spec_value(size) for key, size in sizes.items()}
    if plan.topology.sharded:
        values["instances"] = sizes[SHARDS.key] * sizes[REPLICAS.key]
    parameters = with_defaults(blueprint.parameters, requested.parameters)
    size_fields = (bound.dimension.field for bound in bounds.values())
    fields = [VERSION_FIELD, STORAGE_CLASS_FIELD, *size_fields]
    explicit = {*requested.values, *(f"parameters.{key}" for key in requested.parameters)}
    return ResolvedSpec(
        **values,
        engine_version=str(version),
        storage_class=requested.values.get(STORAGE_CLASS_FIELD, plan.capacity.storage_class),
        parameters=parameters,
        deletion_policy=spec.deletion_policy,
        provenance={
            field: Provenance.TENANT if field in explicit else Provenance.PLAN
            for field in (*fields, *(f"parameters.{key}" for key in parameters))
        },
    )


def to_effective_configuration(resolved: ResolvedSpec) -> EffectiveConfiguration:
    return EffectiveConfiguration.model_validate(resolved.to_json())


def parameter_problems(parameters: Json, plan: PlanSpec, blueprint: Blueprint) -> list[Problem]:
    malformed = list(schema_problems(blueprint.parameters, parameters, _SCHEMA_REJECTED))
    return malformed or list(entitlement_problems(parameters, plan))


def storage_class_problems(requested: str | None, plan: PlanSpec) -> Iterator[Problem]:
    allowed = [*filter(None, [plan.capacity.storage_class]), *plan.capacity.allowed_storage_classes]
    if requested is not None and requested not in allowed:
        remedy = f"Choose {' or '.join(allowed)}, or leave it out." if allowed else "Leave it out."
        message = f"This plan does not allow {requested[:63]}. {remedy}"
        yield Problem(_SCHEMA_REJECTED, message, STORAGE_CLASS_FIELD)


def effective_deletion_policy(
    requested: DeletionPolicy, accepted: DeletionPolicy, plan: PlanSpec
) -> DeletionPolicy:
    """Returns the requested policy if the plan allows it, else the less destructive of the two."""
    if requested in plan.allowed_deletion_policies:
        return requested
    return min(requested, accepted, key=list(DeletionPolicy).index)


def deletion_policy_problems(policy: DeletionPolicy, plan: PlanSpec) -> Iterator[Problem]:
    return _not_allowed_problems("deletionPolicy", policy, plan.allowed_deletion_policies)


def allow_list_problems(spec: ServiceSpec, plan: PlanSpec) -> Iterator[Problem]:
    connectivity = spec.connectivity_class
    yield from _not_allowed_problems("classRef.name", spec.class_ref.name, [plan.class_ref.name])
    yield from _not_allowed_problems(
        "placement.mode", spec.placement.mode, plan.allowed_placement_modes
    )
    yield from _not_allowed_problems(
        "connectivity.classRef.name", connectivity, plan.allowed_connectivity_classes
    )
    yield from deletion_policy_problems(spec.deletion_policy, plan)


def _not_allowed_problems(field: str, value: str, allowed: Sequence[str]) -> Iterator[Problem]:
    if value not in allowed:
        message = f"This plan does not allow {value}. Choose {' or '.join(allowed)}."
        yield Problem(Reason.PLAN_NOT_ENTITLED, message, field)
