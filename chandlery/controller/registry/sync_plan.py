"""What one sync must do, given the table and the Tenants that exist. Linear in both."""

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
    """Tenants are plain JSON here: there may be thousands."""

    writes: list[TenantWrite] = field(default_factory=list)
    removals: list[Json] = field(default_factory=list)
    problems: list[RowProblem] = field(default_factory=list)
    losses: list[ResourceLoss] = field(default_factory=list)
    """Added by whoever renders the writes. They are held like removals."""
    existing: Counter[str] = field(default_factory=Counter)
    """By template: the Tenants of which the removals are a share."""


def get_registry_name(tenant: Json) -> str:
    return str(tenant["metadata"].get("labels", {}).get(TenantKey.REGISTRY, ""))


def sync_annotations(template: TenantTemplate, row: RegistryRow) -> dict[str, str]:
    """A Tenant is rewritten when one of these annotations differs."""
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
    """Whatever is in doubt is left as it is: a bad row's Tenants, and an invalid template's."""
    own = [each for each in in_project.values() if get_registry_name(each) == registry.name]
    if len(in_project) - len(own) + len(rows) * len(templates) > MAX_TENANTS:
        message = (
            f"{len(rows):,} active rows would take the project past {MAX_TENANTS:,} tenants."
            " Nothing was changed."
        )
        raise refusal(Reason.TOO_MANY_TENANTS, message)
    skipped = dict(find_invalid_rows(rows))
    plan, claimed = SyncPlan(problems=list(skipped.values())), set[str]()
    for template in (each for each in templates if each.name not in invalid):
        for row in (each for each in rows if each.uid not in skipped):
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
    plan.problems = list({(each.uid, each.message): each for each in plan.problems}.values())
    active, names = {row.uid for row in rows}, {each.name for each in templates}
    # What an unfinished sync has made must not let its removals pass for few the next time.
    counted_until = f"{registry.status.last_sync_at or registry.created_at:%Y-%m-%dT%H:%M:%SZ}"
    for each in own:
        metadata, spec = each["metadata"], each["spec"]
        if "deletionTimestamp" in metadata or spec["templateRef"] in invalid:
            continue
        if leaving := spec["uid"] not in active or spec["templateRef"] not in names:
            plan.removals.append(each)
        plan.existing[spec["templateRef"]] += (
            leaving or metadata["creationTimestamp"] <= counted_until
        )
    return plan


def check_removal_limit(
    plan: SyncPlan, registry: TenantRegistry, now: datetime
) -> HeldRemovals | None:
    """None if the removals may go ahead. What is held is not let go because the table has grown."""
    limit, before = registry.spec.removal_limit, registry.status.held_removals
    affected = [*plan.removals, *(each.tenant for each in plan.losses)]
    count, total = len(affected), plan.existing.total()
    same_limit = registry.status.observed_generation == registry.metadata.generation
    of = max(count, min(total, before.of) if before else total)
    # One template of many is a small share of the registry, and may still be every customer's.
    by_template = Counter(each["spec"]["templateRef"] for each in affected)
    shares = [(count, of), *((part, plan.existing[name]) for name, part in by_template.items())]
    many = any(part > limit.count and part * 100 > limit.percent * whole for part, whole in shares)
    still_held = before is not None and same_limit and count > limit.count
    token = _confirmation_token(plan)
    if not (many or still_held) or registry.annotation(Annotation.CONFIRM_REMOVALS) == token:
        return None
    listed = sorted(each["metadata"]["name"] for each in affected)[:MAX_LISTED]
    staying = {each.tenant["metadata"]["name"] for each in plan.losses}
    objects = Counter(
        (loss.tenant["spec"]["templateRef"], each.id, each.kind)
        for loss in plan.losses
        for each in loss.objects
    )
    return HeldRemovals(
        count=count,
        of=of,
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
    """Stands for exactly the Tenants and the objects that would go."""
    tenants = (each["metadata"]["uid"] for each in plan.removals)
    objects = (
        f"{loss.tenant['metadata']['uid']}/{each.key}"
        for loss in plan.losses
        for each in loss.objects
    )
    return digest(" ".join(sorted([*tenants, *objects])), 16)


def is_owned_by(tenant: Json, registry: TenantRegistry) -> bool:
    return any(
        each["uid"] == registry.uid for each in tenant["metadata"].get("ownerReferences", ())
    )


def _matches_row(
    tenant: Json, registry: TenantRegistry, template: TenantTemplate, row: RegistryRow
) -> bool:
    made_for = get_registry_name(tenant), tenant["spec"]["templateRef"], tenant["spec"]["uid"]
    return made_for == (registry.name, template.name, row.uid)


def _is_outdated(tenant: Json, registry: TenantRegistry, marks: Mapping[str, str]) -> bool:
    """One that is going is made anew once it has gone."""
    noted = tenant["metadata"].get("annotations", {})
    same = marks.items() <= noted.items() and is_owned_by(tenant, registry)
    return not same and "deletionTimestamp" not in tenant["metadata"]
