"""Decides which objects are retained although their recorded policy is `Delete`."""

from collections.abc import Iterable, Iterator, Sequence

from chandlery.contract.kinds.tenant import TenantResource
from chandlery.contract.kinds.tenant_template import (
    EntryDeletionPolicy,
    TemplateEntry,
    TenantTemplate,
)
from chandlery.contract.meta import Json


def mark_retained(
    removed: Sequence[TenantResource],
    entries: Iterable[TemplateEntry],
    remaining: Sequence[TenantResource] = (),
) -> None:
    """Marks objects whose entry now says `Retain`, and the namespaces of all retained objects."""
    retained = {
        entry.id for entry in entries if entry.deletion_policy is EntryDeletionPolicy.RETAIN
    }
    for child in (child for child in removed if child.id in retained):
        child.deletion_policy = EntryDeletionPolicy.RETAIN
    survivors = (
        child
        for child in (*removed, *remaining)
        if child.deletion_policy is EntryDeletionPolicy.RETAIN
    )
    namespaces = {("", "Namespace", "", child.namespace) for child in survivors}
    for child in (child for child in removed if child.identity in namespaces):
        child.deletion_policy = EntryDeletionPolicy.RETAIN


def newly_retained(
    tenants: Iterable[Json], templates: Sequence[TenantTemplate]
) -> Iterator[tuple[Json, list[str]]]:
    """Yields each Tenant, and the paths, where it says `Delete` and its template `Retain`."""
    retained = {
        template.name: {
            e.id for e in template.spec.entries if e.deletion_policy is EntryDeletionPolicy.RETAIN
        }
        for template in templates
    }
    for tenant in (tenant for tenant in tenants if retained.get(tenant["spec"]["templateRef"])):
        ids = retained[tenant["spec"]["templateRef"]]
        if paths := [
            f"/spec/{key}/{index}/deletionPolicy"
            for key, entries in tenant["spec"].items()
            if isinstance(entries, list)
            for index, entry in enumerate(entries)
            if entry["id"] in ids and entry.get("deletionPolicy") != EntryDeletionPolicy.RETAIN
        ]:
            yield tenant, paths
