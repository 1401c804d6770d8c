"""The catalog as providers and support see it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Count, QuerySet

from chandlery.contract.errors import Problem
from chandlery.contract.kinds import ManagedServicePlan, ServiceDataPlane
from chandlery.contract.kinds.service_status import Pins
from chandlery.contract.quantities import format_bytes
from chandlery.contract.rules.diffs import FieldChange, diff_fields
from chandlery.contract.rules.pins import adoption_problems
from chandlery.contract.rules.placement import (
    CatalogSnapshot,
    is_unsupported_everywhere,
    plan_problem,
)
from chandlery.contract.rules.planes import storage_budget
from chandlery.contract.rules.tiers import Tier, get_tier
from chandlery.core.mirror.models import Service


@dataclass(frozen=True)
class PlanRow:
    plan: ManagedServicePlan
    problem: Problem | None
    revisions: dict[str, int]
    """The number of placed services on each revision."""
    outdated_count: int
    unsupported: bool
    """Whether no data plane has the programs or the topology that the plan needs."""

    @property
    def tier(self) -> Tier:
        return get_tier(self.plan.name, self.plan.spec)


def list_plan_rows(catalog: CatalogSnapshot) -> list[PlanRow]:
    revisions: dict[str, dict[str, int]] = defaultdict(dict)
    placed = Service.objects.filter(placed=True)
    by_revision = placed.values_list("plan_name", "plan_revision").annotate(Count("id"))
    for name, revision, count in by_revision.order_by("plan_revision"):
        revisions[name][revision] = count
    behind = placed.filter(revision_outdated=True)
    outdated = dict(behind.values_list("plan_name").annotate(Count("id")))
    return [
        PlanRow(
            plan,
            plan_problem(plan.spec, catalog),
            revisions[plan.name],
            outdated.get(plan.name, 0),
            is_unsupported_everywhere(plan.spec, catalog),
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
        purpose = f", for {' and '.join(self.roles)}" if self.roles else ""
        return f"Storage class {self.name}{purpose}"

    @property
    def text(self) -> str:
        suffix = " reserved" if self.budget is None else f" of {format_bytes(self.budget)}"
        return format_bytes(self.reserved) + suffix


def list_storage_pools(plane: ServiceDataPlane) -> list[StoragePool]:
    reserved = plane.status.booked_bytes
    return [
        StoragePool(
            name,
            [role for role, mapped in plane.spec.storage_roles.items() if mapped == name],
            reserved.get(name, 0),
            storage_budget(plane, name),
        )
        for name in sorted(plane.storage_classes | reserved.keys())
    ]


def list_outdated_services(plan_name: str) -> QuerySet[Service]:
    outdated = Service.objects.filter(plan_name=plan_name, revision_outdated=True)
    return outdated.order_by("plan_revision", "namespace", "name")


@dataclass(frozen=True)
class PinGroup:
    """Services with the same pins, each with the problems that would block its move."""

    pins: Pins
    changes: list[FieldChange]
    services: list[tuple[Service, list[Problem]]]


def group_by_pins(
    rows: Iterable[Service], target: Pins, catalog: CatalogSnapshot
) -> list[PinGroup]:
    groups: dict[str, PinGroup] = {}
    for row in rows:
        if pins := row.resource.status.pins:
            if (key := pins.model_dump_json()) not in groups:
                changes = list(diff_fields(_flatten_pins(pins), _flatten_pins(target)))
                groups[key] = PinGroup(pins, changes, [])
            problems = list(adoption_problems(row.resource, target, catalog))
            groups[key].services.append((row, problems))
    return list(groups.values())


def _flatten_pins(pins: Pins) -> dict[str, object]:
    return pins.plan.to_json() | {
        "class revision": pins.class_revision,
        "adapter version": pins.adapter_version,
    }
