"""Which objects stay although the policy recorded for them is `Delete`."""

from collections.abc import Iterable, Iterator, Sequence

from chandlery.contract.kinds.tenant import TenantResource
from chandlery.contract.kinds.tenant_template import (
    EntryDeletionPolicy,
    TemplateEntry,
    TenantTemplate,
)
from chandlery.contract.meta import Json


def mark_retained(
    going: Sequence[TenantResource],
    entries: Iterable[TemplateEntry],
    staying: Sequence[TenantResource] = (),
) -> None:
    """Those whose entry now says `Retain`, and a namespace that would take such a one with it."""
    retained = {each.id for each in entries if each.deletion_policy is EntryDeletionPolicy.RETAIN}
    for child in (each for each in going if each.id in retained):
        child.deletion_policy = EntryDeletionPolicy.RETAIN
    kept = (
        each for each in (*going, *staying) if each.deletion_policy is EntryDeletionPolicy.RETAIN
    )
    homes = {("", "Namespace", "", each.namespace) for each in kept}
    for child in (each for each in going if each.identity in homes):
        child.deletion_policy = EntryDeletionPolicy.RETAIN


def newly_retained(
    tenants: Iterable[Json], templates: Sequence[TenantTemplate]
) -> Iterator[tuple[Json, list[str]]]:
    """Tenants with entries that say `Delete` where their template says `Retain`, and the paths."""
    retained = {
        each.name: {
            e.id for e in each.spec.entries if e.deletion_policy is EntryDeletionPolicy.RETAIN
        }
        for each in templates
    }
    for tenant in (each for each in tenants if retained.get(each["spec"]["templateRef"])):
        ids = retained[tenant["spec"]["templateRef"]]
        if paths := [
            f"/spec/{key}/{index}/deletionPolicy"
            for key, entries in tenant["spec"].items()
            if isinstance(entries, list)
            for index, entry in enumerate(entries)
            if entry["id"] in ids and entry.get("deletionPolicy") != EntryDeletionPolicy.RETAIN
        ]:
            yield tenant, paths
