"""Keeps the mirror's tables in sync with the cluster, with one watch for each."""

import logging
import threading
from contextlib import suppress
from functools import partial

from django.conf import settings
from django.db import DatabaseError, connection
from django.utils import timezone
from filelock import FileLock
from pydantic import ValidationError

from chandlery.adapters.environment import pod_name
from chandlery.adapters.kube import watch
from chandlery.adapters.kube.builtin import EVENT
from chandlery.adapters.kube.leader_election import MIRROR_LEASE, run_as_leader
from chandlery.contract.meta import Json
from chandlery.core.mirror import events, store, usage
from chandlery.core.mirror.api_audit_log import ApiAuditLogReader
from chandlery.core.mirror.connection import get_cluster
from chandlery.core.mirror.models import MODELS_BY_KIND, MirroredObject, Service, WatchStatus

log = logging.getLogger(__name__)


class TableSink:
    def __init__(self, table: type[MirroredObject]) -> None:
        self._model = table

    def put(self, manifests: list[Json]) -> None:
        try:
            store.upsert(self._model, manifests)
        except ValidationError:
            # One invalid object must not block the rest of its page.
            if len(manifests) == 1:
                log.exception("Skipped %s", manifests[0]["metadata"]["name"])
                return
            for manifest in manifests:
                self.put([manifest])

    def remove(self, manifest: Json) -> None:
        metadata = manifest["metadata"]
        store.remove(self._model, [metadata["uid"]], metadata.get("namespace", ""))

    def prune(self, uids: set[str], listed_at: int) -> None:
        older = self._model.objects.filter(resource_version__lte=listed_at)
        store.remove(self._model, list(set(older.values_list("uid", flat=True)) - uids))
        if self._model is Service:
            usage.close_orphaned_intervals()

    def mark_synced(self) -> None:
        self._update_watch_status(synced_at=timezone.now(), last_error="")

    def mark_interrupted(self, cause: str) -> None:
        connection.close_if_unusable_or_obsolete()
        with suppress(DatabaseError):  # The age of `synced_at` still shows the outage.
            self._update_watch_status(last_error=cause)

    def _update_watch_status(self, **values: object) -> None:
        WatchStatus.objects.update_or_create(kind=self._model.KIND.API.kind, defaults=values)


def refresh() -> None:
    """Brings every table up to date, once."""
    for table in MODELS_BY_KIND.values():
        watch.relist(get_cluster(), table.KIND.API, TableSink(table))
    watch.relist(get_cluster(), EVENT, events.EventSink(), events.LABEL_SELECTOR)


def run(stop: threading.Event) -> None:
    """Watches the cluster until `stop` is set. Leader election or a file lock picks one process."""
    if settings.DEPLOYED:
        run_as_leader(get_cluster(), MIRROR_LEASE, pod_name(), partial(_run_watches, stop), stop)
        return
    with FileLock(settings.HOME.private_folder("console") / "mirror.lock"):
        _run_watches(stop)


def _run_watches(stop: threading.Event) -> None:
    follow, api_log = partial(watch.list_and_watch, get_cluster()), settings.API_AUDIT_FOLDER
    tables = MODELS_BY_KIND.values()
    jobs = [partial(follow, table.KIND.API, TableSink(table), stop) for table in tables]
    jobs.append(partial(follow, EVENT, events.EventSink(), stop, events.LABEL_SELECTOR))
    if api_log:
        jobs.append(partial(ApiAuditLogReader(api_log).follow, stop))
    for work in jobs:
        threading.Thread(target=work, daemon=True).start()
    stop.wait()
