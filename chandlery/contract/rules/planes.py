"""Whether a data plane can run something, and has room for it."""

from collections.abc import Iterator, Mapping

from chandlery.contract.errors import Problem
from chandlery.contract.kinds import ServiceDataPlane
from chandlery.contract.kinds.common import Isolation
from chandlery.contract.kinds.plan import PlanSpec
from chandlery.contract.meta import Json
from chandlery.contract.quantities import QuantityError, format_bytes, format_members, parse_bytes
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.entitlements import needed_capabilities
from chandlery.contract.rules.plans import is_in_series


def default_storage_class(plane: ServiceDataPlane, plan: PlanSpec) -> str | None:
    capacity = plan.capacity
    return capacity.storage_class or plane.spec.storage_roles.get(
        capacity.storage_role or "database"
    )


def missing_capabilities(
    plane: ServiceDataPlane, plan: PlanSpec, parameters: Json
) -> Iterator[str]:
    """What the plane lacks for this plan and these parameters, each as the end of a sentence."""
    strength = list(Isolation).index
    if strength(plane.status.isolation) < strength(plan.min_isolation):
        yield f"does not give {plan.min_isolation} isolation"
    if lacking := needed_capabilities(plan, parameters) - set(plane.status.capabilities):
        yield f"lacks the capability {', '.join(sorted(lacking))}"


def missing_engine_support(plane: ServiceDataPlane, plan: PlanSpec, family: str) -> Iterator[str]:
    """What no correction of the catalog would mend: the plane has no such program, or shape."""
    for bundle in (each for each in plane.status.bundles if each.family == family):
        shards = plan.topology.min_default_max("shards") or (1, 1, 1)
        copies = plan.topology.min_default_max(
            "replicas_per_shard" if plan.topology.sharded else "instances"
        )
        if not bundle.installed:
            yield f"has no {family}. {bundle.message.rstrip('.')}"
        elif bundle.most_members and shards[2] * (copies or (1, 1, 1))[2] > bundle.most_members:
            most = format_members(bundle.most_members)
            yield f"cannot run {bundle.beyond}: it runs {family} with {most} at most"


def plan_incompatibilities(plane: ServiceDataPlane, plan: PlanSpec, family: str) -> Iterator[str]:
    """Why the plane cannot run any service of this plan."""
    yield from missing_engine_support(plane, plan, family)
    bundle = next((each for each in plane.status.bundles if each.family == family), None)
    if bundle is None:
        yield f"does not run {family}"
    elif not bundle.ready:
        yield f"is not ready for {family} ({bundle.message.rstrip('.')})"
    elif not any(is_in_series(plan.engine_version, line) for line in bundle.lines):
        yield f"cannot run {family} {plan.engine_version}, only {', '.join(bundle.lines)}"
    yield from missing_capabilities(plane, plan, {})
    if (storage_class := default_storage_class(plane, plan)) is None:
        yield f"maps no storage class to the role {plan.capacity.storage_role or 'database'}"
    elif storage_class not in plane.storage_classes:
        yield f"has no storage class {storage_class}"


def is_open_to(plane: ServiceDataPlane, namespace: str) -> bool:
    return not plane.spec.allowed_projects or namespace in plane.spec.allowed_projects


def storage_budget(plane: ServiceDataPlane, storage_class: str) -> int | None:
    """None is no limit. A budget that cannot be read leaves no room, never all of it."""
    budget = plane.spec.storage_budgets.get(storage_class)
    try:
        return None if budget is None else parse_bytes(budget)
    except QuantityError:
        return 0


def capacity_problems(
    plane: ServiceDataPlane, storage_class: str, needed: int, booked: Mapping[str, int], field: str
) -> Iterator[Problem]:
    budget = storage_budget(plane, storage_class)
    if budget is not None and needed > (left := max(budget - booked.get(storage_class, 0), 0)):
        message = (
            f"It needs {format_bytes(needed)} of {storage_class} storage in all, and the provider"
            f" has {format_bytes(left)} left. Choose less, or ask them for more."
        )
        yield Problem(Reason.RESERVATION_REJECTED, message, field)
