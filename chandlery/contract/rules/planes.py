"""Checks whether a data plane can run a plan or a service, and has room for it."""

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
    role = plan.capacity.storage_role or "database"
    return plan.capacity.storage_class or plane.spec.storage_roles.get(role)


def missing_capabilities(
    plane: ServiceDataPlane, plan: PlanSpec, parameters: Json
) -> Iterator[str]:
    """Yields what the plane lacks for this plan and these parameters, as sentence endings."""
    strength = list(Isolation).index
    if strength(plane.status.isolation) < strength(plan.min_isolation):
        yield f"does not give {plan.min_isolation} isolation"
    if lacking := needed_capabilities(plan, parameters) - set(plane.status.capabilities):
        yield f"lacks the capability {', '.join(sorted(lacking))}"


def missing_engine_support(plane: ServiceDataPlane, plan: PlanSpec, family: str) -> Iterator[str]:
    """Yields what no catalog edit could fix: the plane lacks the program or the topology."""
    for bundle in (bundle for bundle in plane.status.bundles if bundle.family == family):
        shards = plan.topology.min_default_max("shards") or (1, 1, 1)
        copies = plan.topology.min_default_max(
            "replicas_per_shard" if plan.topology.sharded else "instances"
        )
        if not bundle.installed:
            yield f"has no {family}. {bundle.message.rstrip('.')}"
        elif bundle.most_members and shards[2] * (copies or (1, 1, 1))[2] > bundle.most_members:
            limit = format_members(bundle.most_members)
            yield f"cannot run {bundle.beyond}: it runs {family} with {limit} at most"


def plan_incompatibilities(plane: ServiceDataPlane, plan: PlanSpec, family: str) -> Iterator[str]:
    """Yields why the plane cannot run any service of this plan."""
    yield from missing_engine_support(plane, plan, family)
    bundle = next((entry for entry in plane.status.bundles if entry.family == family), None)
    if bundle is None:
        yield f"does not run {family}"
    elif not bundle.ready:
        yield f"is not ready for {family} ({bundle.message.rstrip('.')})"
    elif not any(is_in_series(plan.engine_version, series) for series in bundle.lines):
        yield f"cannot run {family} {plan.engine_version}, only {', '.join(bundle.lines)}"
    yield from missing_capabilities(plane, plan, {})
    if (storage_class := default_storage_class(plane, plan)) is None:
        yield f"maps no storage class to the role {plan.capacity.storage_role or 'database'}"
    elif storage_class not in plane.storage_classes:
        yield f"has no storage class {storage_class}"


def is_open_to(plane: ServiceDataPlane, namespace: str) -> bool:
    return not plane.spec.allowed_projects or namespace in plane.spec.allowed_projects


def storage_budget(plane: ServiceDataPlane, storage_class: str) -> int | None:
    """Returns the budget in bytes, or None if unlimited. An invalid budget counts as 0."""
    budget = plane.spec.storage_budgets.get(storage_class)
    try:
        return None if budget is None else parse_bytes(budget)
    except QuantityError:
        return 0


def capacity_problems(
    plane: ServiceDataPlane,
    storage_class: str,
    needed: int,
    reserved: Mapping[str, int],
    field: str,
) -> Iterator[Problem]:
    budget = storage_budget(plane, storage_class)
    if budget is not None and needed > (left := max(budget - reserved.get(storage_class, 0), 0)):
        message = (
            f"This needs {format_bytes(needed)} of {storage_class} storage in all, and the provider"
            f" has {format_bytes(left)} left. Choose less, or ask them for more."
        )
        yield Problem(Reason.RESERVATION_REJECTED, message, field)
