"""Plans one sync from the table's rows and the existing Tenants, in linear time."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from chandlery.contract.errors import refusal
from chandlery.contract.kinds.tenant import TenantResource
from chandlery.contract.kinds.tenant_registry import (
    HeldObjects,
    HeldRemovals,
    RowProblem,
    TenantRegistry,
)
from chandlery.contract.kinds.tenant_template import TenantTemplate
from chandlery.contract.meta import Json
from chandlery.contract.names import Annotation, TenantKey, digest
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.registry.rows import (
    RegistryRow,
    build_row_problem,
    find_invalid_rows,
    name_problem,
    tenant_name,
)

MAX_TENANTS = 20_000
MAX_LISTED = 100


@dataclass(frozen=True)
class TenantWrite:
    template: TenantTemplate
    row: RegistryRow
    existing: Json | None


@dataclass(frozen=True)
class ResourceLoss:
    """The objects that a Tenant would lose by being rewritten."""

    tenant: Json
    objects: list[TenantResource]


@dataclass
class SyncPlan:
    """The writes and removals of one sync. Tenants stay unparsed, since there may be thousands."""

    writes: list[TenantWrite] = field(default_factory=list)
    removals: list[Json] = field(default_factory=list)
    problems: list[RowProblem] = field(default_factory=list)
    losses: list[ResourceLoss] = field(default_factory=list)
    """Losses found while rendering the writes. The removal limit holds them too."""
    existing: Counter[str] = field(default_factory=Counter)
    """The number of Tenants by template, against which the removal limit is measured."""


def get_registry_name(tenant: Json) -> str:
    return str(tenant["metadata"].get("labels", {}).get(TenantKey.REGISTRY, ""))


def sync_annotations(template: TenantTemplate, row: RegistryRow) -> dict[str, str]:
    """Returns the annotations whose change causes a Tenant to be rewritten."""
    return row.annotations() | {
        TenantKey.TEMPLATE_GENERATION: str(template.metadata.generation),
        Annotation.TEMPLATE_UID: template.uid,
    }


def plan_sync(
    registry: TenantRegistry,
    templates: Sequence[TenantTemplate],
    invalid: frozenset[str],
    rows: Sequence[RegistryRow],
    in_project: Mapping[str, Json],
) -> SyncPlan:
    """Plans the writes and removals. Tenants of an invalid row or template are left alone."""
    owned = [tenant for tenant in in_project.values() if get_registry_name(tenant) == registry.name]
    if len(in_project) - len(owned) + len(rows) * len(templates) > MAX_TENANTS:
        message = (
            f"{len(rows):,} active rows would take the project past {MAX_TENANTS:,} tenants."
            " Nothing was changed."
        )
        raise refusal(Reason.TOO_MANY_TENANTS, message)
    skipped = dict(find_invalid_rows(rows))
    plan, claimed = SyncPlan(problems=list(skipped.values())), set[str]()
    for template in (template for template in templates if template.name not in invalid):
        for row in (row for row in rows if row.uid not in skipped):
            name = tenant_name(row.uid, template.name)
            existing = in_project.get(name)
            if problem := name_problem(row.uid, template.name):
                plan.problems.append(problem)
            elif name in claimed or (
                existing and not _matches_row(existing, registry, template, row)
            ):
                message = f"Another row's Tenant is named {name}."
                plan.problems.append(build_row_problem(row.uid, Reason.NAME_TAKEN, message))
            else:
                claimed.add(name)
                if existing is None or _is_outdated(
                    existing, registry, sync_annotations(template, row)
                ):
                    plan.writes.append(TenantWrite(template, row, existing))
    plan.problems = list(
        {(problem.uid, problem.message): problem for problem in plan.problems}.values()
    )
    active, names = {row.uid for row in rows}, {template.name for template in templates}
    # Skip Tenants that an unfinished sync created: they would shrink the removals' share.
    counted_until = f"{registry.status.last_sync_at or registry.created_at:%Y-%m-%dT%H:%M:%SZ}"
    for tenant in owned:
        metadata, spec = tenant["metadata"], tenant["spec"]
        if "deletionTimestamp" in metadata or spec["templateRef"] in invalid:
            continue
        if leaving := spec["uid"] not in active or spec["templateRef"] not in names:
            plan.removals.append(tenant)
        plan.existing[spec["templateRef"]] += (
            leaving or metadata["creationTimestamp"] <= counted_until
        )
    return plan


def check_removal_limit(
    plan: SyncPlan, registry: TenantRegistry, now: datetime
) -> HeldRemovals | None:
    """Returns the removals to hold, or None. A table that grows does not release held ones."""
    limit, before = registry.spec.removal_limit, registry.status.held_removals
    affected = [*plan.removals, *(loss.tenant for loss in plan.losses)]
    count, total = len(affected), plan.existing.total()
    same_limit = registry.status.observed_generation == registry.metadata.generation
    base = max(count, min(total, before.of) if before else total)
    # One template of many is a small share of the registry, and may still be every customer's.
    by_template = Counter(tenant["spec"]["templateRef"] for tenant in affected)
    shares = [(count, base), *((part, plan.existing[name]) for name, part in by_template.items())]
    over_limit = any(
        part > limit.count and part * 100 > limit.percent * size for part, size in shares
    )
    still_held = before is not None and same_limit and count > limit.count
    token = _confirmation_token(plan)
    if not (over_limit or still_held) or registry.annotation(Annotation.CONFIRM_REMOVALS) == token:
        return None
    listed = sorted(tenant["metadata"]["name"] for tenant in affected)[:MAX_LISTED]
    staying = {loss.tenant["metadata"]["name"] for loss in plan.losses}
    objects = Counter(
        (loss.tenant["spec"]["templateRef"], child.id, child.kind)
        for loss in plan.losses
        for child in loss.objects
    )
    return HeldRemovals(
        count=count,
        of=base,
        tenants=listed,
        staying=[name for name in listed if name in staying],
        objects=[
            HeldObjects(template=template, id=id_, kind=kind, count=number)
            for (template, id_, kind), number in sorted(objects.items())
        ],
        token=token,
        since=before.since if before else now,
    )


def _confirmation_token(plan: SyncPlan) -> str:
    """Returns a digest of exactly the Tenants and objects that would be deleted."""
    tenants = (tenant["metadata"]["uid"] for tenant in plan.removals)
    objects = (
        f"{loss.tenant['metadata']['uid']}/{child.key}"
        for loss in plan.losses
        for child in loss.objects
    )
    return digest(" ".join(sorted([*tenants, *objects])), 16)


def is_owned_by(tenant: Json, registry: TenantRegistry) -> bool:
    return any(
        owner["uid"] == registry.uid for owner in tenant["metadata"].get("ownerReferences", ())
    )


def _matches_row(
    tenant: Json, registry: TenantRegistry, template: TenantTemplate, row: RegistryRow
) -> bool:
    made_for = get_registry_name(tenant), tenant["spec"]["templateRef"], tenant["spec"]["uid"]
    return made_for == (registry.name, template.name, row.uid)


def _is_outdated(tenant: Json, registry: TenantRegistry, annotations: Mapping[str, str]) -> bool:
    """Returns whether to rewrite the Tenant. A terminating one is recreated once it has gone."""
    current = tenant["metadata"].get("annotations", {})
    same = annotations.items() <= current.items() and is_owned_by(tenant, registry)
    return not same and "deletionTimestamp" not in tenant["metadata"]
