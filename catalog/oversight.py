"""The catalog as providers and support see it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Count, QuerySet

from chandlery.contract.errors import Problem
from chandlery.contract.kinds import ManagedServicePlan, ServiceDataPlane
from chandlery.contract.kinds.service_status import Pins
from chandlery.contract.quantities import show_bytes
from chandlery.contract.rules.differences import Change, differences
from chandlery.contract.rules.pins import adoption_problems
from chandlery.contract.rules.placement import Catalog, is_beyond_every_plane, plan_problem
from chandlery.contract.rules.planes import budget_of
from chandlery.contract.rules.tiers import Tier, tier_of
from chandlery.core.mirror.models import Service


@dataclass(frozen=True)
class PlanRow:
    plan: ManagedServicePlan
    problem: Problem | None
    revisions: dict[str, int]
    """Placed services on each."""
    outdated_count: int
    unsupported: bool
    """No data plane has the programs, or the shape, that it needs."""

    @property
    def tier(self) -> Tier:
        return tier_of(self.plan.name, self.plan.spec)


def plan_rows(catalog: Catalog) -> list[PlanRow]:
    revisions: dict[str, dict[str, int]] = defaultdict(dict)
    placed = Service.objects.filter(placed=True)
    for name, revision, count in (
        placed.values_list("plan_name", "plan_revision")
        .annotate(Count("id"))
        .order_by("plan_revision")
    ):
        revisions[name][revision] = count
    behind = dict(placed.filter(behind=True).values_list("plan_name").annotate(Count("id")))
    return [
        PlanRow(
            plan,
            plan_problem(plan.spec, catalog),
            revisions[plan.name],
            behind.get(plan.name, 0),
            is_beyond_every_plane(plan.spec, catalog),
        )
        for plan in catalog.plans.values()
    ]


@dataclass(frozen=True)
class StoragePool:
    name: str
    roles: list[str]
    reserved: int
    budget: int | None

    @property
    def label(self) -> str:
        return f"Storage class {self.name}" + (
            f", for {' and '.join(self.roles)}" if self.roles else ""
        )

    @property
    def text(self) -> str:
        return show_bytes(self.reserved) + (
            " booked" if self.budget is None else f" of {show_bytes(self.budget)}"
        )


def pools_of(plane: ServiceDataPlane) -> list[StoragePool]:
    booked = plane.status.booked_bytes
    return [
        StoragePool(
            name,
            [role for role, mapped in plane.spec.storage_roles.items() if mapped == name],
            booked.get(name, 0),
            budget_of(plane, name),
        )
        for name in sorted(plane.storage_classes | booked.keys())
    ]


def services_behind(plan_name: str) -> QuerySet[Service]:
    return Service.objects.filter(plan_name=plan_name, behind=True).order_by(
        "plan_revision", "namespace", "name"
    )


@dataclass(frozen=True)
class Cohort:
    """Services on the same pins, each with what would keep it from moving."""

    pins: Pins
    changes: list[Change]
    services: list[tuple[Service, list[Problem]]]


def cohorts(rows: Iterable[Service], target: Pins, catalog: Catalog) -> list[Cohort]:
    found: dict[str, Cohort] = {}
    for row in rows:
        if pins := row.resource.status.pins:
            if (key := pins.model_dump_json()) not in found:
                found[key] = Cohort(pins, list(differences(_flat(pins), _flat(target))), [])
            found[key].services.append(
                (row, list(adoption_problems(row.resource, target, catalog)))
            )
    return list(found.values())


def _flat(pins: Pins) -> dict[str, object]:
    return pins.plan.to_json() | {
        "class revision": pins.class_revision,
        "adapter version": pins.adapter_version,
    }
