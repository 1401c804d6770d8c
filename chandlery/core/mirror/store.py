"""Writes to the mirror. An older version never replaces a newer one."""

import secrets
from collections.abc import Iterable
from datetime import timedelta
from itertools import chain
from typing import TypeVar

from django.db import connection, transaction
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
    """Mirrors a write's result, so that the user sees it without waiting for the watch."""
    table = MODELS_BY_KIND[result.manifest["kind"]]
    if result.gone:
        metadata = result.manifest["metadata"]
        remove(table, [metadata["uid"]], metadata.get("namespace", ""))
    else:
        upsert(table, [result.manifest])


def upsert_one(table: type[M], manifest: Json) -> M:
    upsert(table, [manifest])
    return table.from_manifest(manifest)


def upsert(table: type[M], manifests: list[Json]) -> None:
    # Parsed before the transaction, for which other writers may wait.
    rows = [table.from_manifest(manifest) for manifest in manifests]
    _upsert_rows(table, [row for row in rows if row.resource_version != DRY_RUN_RESOURCE_VERSION])


@transaction.atomic
def _upsert_rows(table: type[M], rows: list[M]) -> None:
    _lock_namespaces(row.namespace for row in rows)
    tombstones = Tombstone.objects.filter(uid__in=[row.uid for row in rows])
    deleted = set(tombstones.values_list("uid", flat=True))
    same_name = table.objects.filter(
        namespace__in={row.namespace for row in rows}, name__in={row.name for row in rows}
    )
    existing = {(row.namespace, row.name): row for row in same_name.defer("manifest")}
    newer, events = [], []
    for row in rows:
        before = existing.get((row.namespace, row.name))
        if row.uid in deleted or (before and before.resource_version >= row.resource_version):
            continue
        newer.append(row)
        if isinstance(before, Service) and before.uid != row.uid:
            events.append(history.removal_event(before))
        if isinstance(row, Service):
            usage.record_interval(before if isinstance(before, Service) else None, row)
        same_object = before if before and before.uid == row.uid else None
        events += history.transition_events(same_object, row)
    bulk_upsert(table, newer, unique_columns=("namespace", "name"))
    bulk_upsert(AuditEvent, events)
    _update_change_markers({row.namespace for row in newer})


def _lock_namespaces(namespaces: Iterable[str]) -> None:
    """Locks the namespaces' change markers, since an object that is new has no row to lock."""
    if connection.features.has_select_for_update:
        names = sorted(set(namespaces))
        bulk_upsert(ChangeMarker, [ChangeMarker(namespace=name, number=0) for name in names])
        markers = ChangeMarker.objects.filter(namespace__in=names).order_by("namespace")
        list(markers.select_for_update())


def _update_change_markers(namespaces: set[str]) -> None:
    markers = [ChangeMarker(namespace=name, number=secrets.randbits(31)) for name in namespaces]
    bulk_upsert(ChangeMarker, markers, unique_columns=("namespace",))


def remove(table: type[MirroredObject], uids: list[str], namespace: str | None = None) -> None:
    """Removes objects and leaves tombstones. Pass `namespace` if one may not be stored yet."""
    Tombstone.objects.filter(at__lt=timezone.now() - _TOMBSTONE_LIFETIME).delete()
    _remove_rows(table, uids, [] if namespace is None else [namespace])


@transaction.atomic
def _remove_rows(table: type[MirroredObject], uids: list[str], also_lock: list[str]) -> None:
    stored_in = table.objects.filter(uid__in=uids).values_list("namespace", flat=True)
    _lock_namespaces(chain(stored_in, also_lock))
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
