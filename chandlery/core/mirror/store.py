"""Writes to the mirror. An older version never replaces a newer one."""

import secrets
from datetime import timedelta
from typing import TypeVar

from django.db import transaction
from django.utils import timezone

from chandlery.adapters.kube.results import NEVER_STORED, WriteResult
from chandlery.contract.meta import Json
from chandlery.core.audit.models import Event
from chandlery.core.mirror import history, usage
from chandlery.core.mirror.inserts import insert
from chandlery.core.mirror.models import TABLES, Mark, Mirrored, Service, Tombstone

M = TypeVar("M", bound=Mirrored)

_TOMBSTONE_LIFE = timedelta(hours=1)


def write_through(result: WriteResult) -> None:
    """Lets a user see their own change at once, without waiting for the watch."""
    table = TABLES[result.manifest["kind"]]
    if result.gone:
        remove(table, [result.manifest["metadata"]["uid"]])
    else:
        put(table, [result.manifest])


def stored(table: type[M], manifest: Json) -> M:
    put(table, [manifest])
    return table.from_manifest(manifest)


def put(table: type[M], manifests: list[Json]) -> None:
    # Read before the transaction, for which every other writer waits.
    rows = [table.from_manifest(manifest) for manifest in manifests]
    _put(table, [row for row in rows if row.resource_version != NEVER_STORED])


@transaction.atomic
def _put(table: type[M], rows: list[M]) -> None:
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
            events.append(history.departure(before))
        if isinstance(row, Service):
            usage.record(before if isinstance(before, Service) else None, row)
        events += history.transitions(before if before and before.uid == row.uid else None, row)
    insert(table, newer, unique_columns=("namespace", "name"))
    insert(Event, events)
    _mark({row.namespace for row in newer})


def _mark(namespaces: set[str]) -> None:
    marks = [Mark(namespace=each, number=secrets.randbits(31)) for each in namespaces]
    insert(Mark, marks, unique_columns=("namespace",))


@transaction.atomic
def remove(table: type[Mirrored], uids: list[str]) -> None:
    Tombstone.objects.filter(at__lt=timezone.now() - _TOMBSTONE_LIFE).delete()
    Tombstone.objects.bulk_create([Tombstone(uid=uid) for uid in uids], ignore_conflicts=True)
    namespaces = set()
    for uid in uids:
        for row in table.objects.filter(uid=uid):
            if isinstance(row, Service):
                insert(Event, [history.departure(row)])
            namespaces.add(row.namespace)
            row.delete()
    _mark(namespaces)
    if table is Service:
        usage.end(uids)
