"""Whether a plan allows a service, and with which values."""

from collections.abc import Iterator, Sequence
from copy import deepcopy

from contract.errors import Problem, Refused, refusal, refuse_if_any
from contract.kinds import ManagedServiceClass, ManagedServicePlan
from contract.kinds.blueprint import Blueprint, MutationClass
from contract.kinds.common import DeletionPolicy
from contract.kinds.plan import PlanSpec
from contract.kinds.service_spec import ServiceSpec
from contract.kinds.service_status import Configuration
from contract.meta import Json, utc_now
from contract.quantities import QuantityError, bytes_quantity, cpu_quantity
from contract.reasons import Reason
from contract.rules.bounds import Bound, bounds_of, unusable_plan
from contract.rules.parameters import schema_problems, with_defaults
from contract.rules.schedules import ScheduleError, last_due

_SCHEMA = Reason.PARAMETER_SCHEMA_REJECTED


def check_offered(plan: ManagedServicePlan, service_class: ManagedServiceClass | None) -> Blueprint:
    """The blueprint behind a plan that takes new services. Raises `Refused` if it takes none."""
    if service_class is None or not service_class.verified or not service_class.status.blueprint:
        message = f"The class {plan.spec.class_ref.name} is not available."
        raise refusal(Reason.CLASS_NOT_VERIFIED, message, "classRef.name")
    if plan.spec.disabled:
        message = "This plan takes no new services. Choose another."
        raise refusal(Reason.PLAN_NOT_ENTITLED, message, "planRef.name")
    bounds_of(plan.spec)
    if plan.spec.backup.schedule is not None:
        try:
            last_due(plan.spec.backup.schedule, utc_now())
        except ScheduleError as error:
            raise unusable_plan(str(error)) from error
    return service_class.status.blueprint


def quota_problems(
    plan: PlanSpec, on_plan: int, in_organization: int, organization_limit: int
) -> Iterator[Problem]:
    """The counts are of placed services, without the new one. A limit of 0 is no limit."""
    if 0 < plan.max_instances_per_project <= on_plan:
        yield Problem(
            Reason.PLAN_QUOTA_EXCEEDED,
            f"This project has used all {plan.max_instances_per_project} of its services on this"
            " plan. Delete one, or choose another plan.",
            "planRef.name",
        )
    if 0 < organization_limit <= in_organization:
        yield Problem(
            Reason.ORGANIZATION_QUOTA_EXCEEDED,
            f"The organization has used all {organization_limit} of its services."
            " Delete one, or ask the provider for more.",
        )


def resolve(spec: ServiceSpec, plan: PlanSpec, blueprint: Blueprint) -> Configuration:
    """The spec with the plan's defaults filled in. Raises `Refused` with all that is wrong."""
    problems = list(_entitlement_problems(spec, plan))
    parameters = deepcopy(spec.parameters)
    older = _take_older_spelling(parameters)
    typed = {
        "compute.cpu": spec.compute.cpu,
        "compute.memory": spec.compute.memory,
        "storage.size": spec.storage.size,
        "topology.instances": spec.topology.instances,
    }
    sizes = {}
    for bound in bounds_of(plan):
        try:
            sizes[bound.field] = _size(bound, typed[bound.field], older[bound.field])
        except Refused as refused:
            problems += refused.problems
    problems += _version_problems(plan, spec.engine_version, older["engineVersion"])
    problems += schema_problems(blueprint.parameters, parameters, _SCHEMA)
    refuse_if_any(problems)
    return Configuration(
        engine_version=plan.engine_version,
        instances=sizes["topology.instances"],
        cpu=cpu_quantity(sizes["compute.cpu"]),
        memory=bytes_quantity(sizes["compute.memory"]),
        storage=bytes_quantity(sizes["storage.size"]),
        parameters=with_defaults(blueprint.parameters, parameters),
        deletion_policy=spec.deletion_policy,
    )


def mutation_problems(before: Json, after: Json, blueprint: Blueprint) -> Iterator[Problem]:
    for key, mutation in blueprint.mutation_classes.items():
        if mutation is not MutationClass.ONLINE_DESIRED and before.get(key) != after.get(key):
            message = f"It cannot be edited after creation. Set it back to {before.get(key)}."
            yield Problem(Reason.PARAMETER_MUTATION_REJECTED, message, f"parameters.{key}")


def policy_to_run(
    asked: DeletionPolicy, accepted: DeletionPolicy, plan: PlanSpec
) -> DeletionPolicy:
    """A changed policy that the plan does not allow yields to the less destructive of the two."""
    if asked in plan.allowed_deletion_policies:
        return asked
    return min(asked, accepted, key=list(DeletionPolicy).index)


def deletion_policy_problems(policy: DeletionPolicy, plan: PlanSpec) -> Iterator[Problem]:
    return _one_of("deletionPolicy", policy, plan.allowed_deletion_policies)


def _entitlement_problems(spec: ServiceSpec, plan: PlanSpec) -> Iterator[Problem]:
    connectivity = spec.connectivity.class_ref.name
    yield from _one_of("classRef.name", spec.class_ref.name, [plan.class_ref.name])
    yield from _one_of("placement.mode", spec.placement.mode, plan.allowed_placement_modes)
    yield from _one_of(
        "connectivity.classRef.name", connectivity, plan.allowed_connectivity_classes
    )
    yield from deletion_policy_problems(spec.deletion_policy, plan)


def _one_of(field: str, value: str, allowed: Sequence[str]) -> Iterator[Problem]:
    if value not in allowed:
        message = f"This plan does not allow {value}. Choose {' or '.join(allowed)}."
        yield Problem(Reason.PLAN_NOT_ENTITLED, message, field)


def _take_older_spelling(parameters: Json) -> Json:
    """Removes sizes given under `parameters`, and returns them by their typed fields' paths."""
    size = None
    if isinstance(storage := parameters.get("storage"), dict):
        size = storage.pop("size", None)
        if not storage:
            del parameters["storage"]
    return {
        "compute.cpu": parameters.pop("cpu", None),
        "compute.memory": parameters.pop("memory", None),
        "storage.size": size,
        "topology.instances": parameters.pop("instances", None),
        "engineVersion": parameters.pop("version", None),
    }


def _size(bound: Bound, *spellings: str | int | None) -> int:
    try:
        given = {bound.parse(each) for each in spellings if each is not None}
    except QuantityError as error:
        raise refusal(_SCHEMA, str(error), bound.field) from error
    if len(given) > 1:
        message = "It is also given under spec.parameters, with another value. Remove that one."
        raise refusal(_SCHEMA, message, bound.field)
    value = given.pop() if given else bound.default
    if not bound.allows(value):
        raise refusal(_SCHEMA, bound.refusal(value), bound.field)
    return value


def _version_problems(plan: PlanSpec, *spellings: object) -> Iterator[Problem]:
    for version in spellings:
        if version is not None and not f"{plan.engine_version}.".startswith(f"{version}."):
            message = f"This plan runs {plan.engine_version}. Choose that, or leave it out."
            yield Problem(_SCHEMA, message, "engineVersion")
