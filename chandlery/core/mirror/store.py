"""Writes to the mirror. An older version never replaces a newer one."""

import secrets
from datetime import timedelta
from typing import TypeVar

from django.db import transaction
from django.utils import timezone

from chandlery.adapters.kube.results import DRY_RUN_RESOURCE_VERSION, WriteResult
from chandlery.contract.meta import Json
from chandlery.core.audit.models import AuditEvent
from chandlery.core.mirror import history, usage
from chandlery.core.mirror.inserts import bulk_upsert
from chandlery.core.mirror.models import (
    MODELS_BY_KIND,
    ChangeMarker,
    MirroredObject,
    Service,
    Tombstone,
)

M = TypeVar("M", bound=MirroredObject)

_TOMBSTONE_LIFETIME = timedelta(hours=1)


def write_through(result: WriteResult) -> None:
    """Lets a user see their own change at once, without waiting for the watch."""
    table = MODELS_BY_KIND[result.manifest["kind"]]
    if result.gone:
        remove(table, [result.manifest["metadata"]["uid"]])
    else:
        upsert(table, [result.manifest])


def upsert_one(table: type[M], manifest: Json) -> M:
    upsert(table, [manifest])
    return table.from_manifest(manifest)


def upsert(table: type[M], manifests: list[Json]) -> None:
    # Read before the transaction, for which every other writer waits.
    rows = [table.from_manifest(manifest) for manifest in manifests]
    _upsert_rows(table, [row for row in rows if row.resource_version != DRY_RUN_RESOURCE_VERSION])


@transaction.atomic
def _upsert_rows(table: type[M], rows: list[M]) -> None:
    buried = set(
        Tombstone.objects.filter(uid__in=[row.uid for row in rows]).values_list("uid", flat=True)
    )
    namesakes = table.objects.select_for_update().filter(
        namespace__in={row.namespace for row in rows}, name__in={row.name for row in rows}
    )
    known = {(row.namespace, row.name): row for row in namesakes.defer("manifest")}
    newer, events = [], []
    for row in rows:
        before = known.get((row.namespace, row.name))
        if row.uid in buried or (before and before.resource_version >= row.resource_version):
            continue
        newer.append(row)
        if isinstance(before, Service) and before.uid != row.uid:
            events.append(history.removal_event(before))
        if isinstance(row, Service):
            usage.record_interval(before if isinstance(before, Service) else None, row)
        events += history.transition_events(
            before if before and before.uid == row.uid else None, row
        )
    bulk_upsert(table, newer, unique_columns=("namespace", "name"))
    bulk_upsert(AuditEvent, events)
    _update_change_markers({row.namespace for row in newer})


def _update_change_markers(namespaces: set[str]) -> None:
    marks = [ChangeMarker(namespace=each, number=secrets.randbits(31)) for each in namespaces]
    bulk_upsert(ChangeMarker, marks, unique_columns=("namespace",))


@transaction.atomic
def remove(table: type[MirroredObject], uids: list[str]) -> None:
    Tombstone.objects.filter(at__lt=timezone.now() - _TOMBSTONE_LIFETIME).delete()
    Tombstone.objects.bulk_create([Tombstone(uid=uid) for uid in uids], ignore_conflicts=True)
    namespaces = set()
    for uid in uids:
        for row in table.objects.filter(uid=uid):
            if isinstance(row, Service):
                bulk_upsert(AuditEvent, [history.removal_event(row)])
            namespaces.add(row.namespace)
            row.delete()
    _update_change_markers(namespaces)
    if table is Service:
        usage.close_intervals(uids)
