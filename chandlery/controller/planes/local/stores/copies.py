"""The local plane's `BackupCopies`: gives each engine a copier for its store, and reports on it."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property, partial

from chandlery.adapters.home import Home
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.errors import KubeError
from chandlery.adapters.s3 import Bucket, ObjectStoreError
from chandlery.contract.kinds import ServiceBackup
from chandlery.contract.kinds.backup import StoreCopy, StoreCopyPhase
from chandlery.contract.kinds.data_plane import BackupStoreSpec, BackupStoreStatus
from chandlery.contract.meta import Json
from chandlery.controller import metrics
from chandlery.controller.planes import backup_buckets
from chandlery.controller.planes.interface import BackupSource, DriverError, Engine, EngineId
from chandlery.controller.planes.local.stores.archive_files import ArchiveFiles
from chandlery.controller.planes.local.stores.deletions import (
    PendingDeletions,
    list_engines_with_deletions,
)
from chandlery.controller.planes.local.stores.destination import Destination
from chandlery.controller.planes.local.stores.engine_copier import EngineCopier
from chandlery.controller.planes.local.stores.locations import StoreLocations
from chandlery.controller.planes.local.stores.names import CopyNames, parse_engine_key
from chandlery.controller.planes.local.stores.project_key import publish_project_key
from chandlery.controller.planes.local.stores.restore_fetcher import RestoreFetcher

_POLL_SECONDS = 2
_SECRET_INTERVAL_SECONDS = 30
_MAX_LISTED_SERVICES = 20
_FIRST_RECONCILES_SECONDS = 15
_CATCHING_UP_MESSAGE = "The backup store answers, but has not caught up yet."

log = logging.getLogger(__name__)


@dataclass
class _EngineState:
    names: CopyNames
    deletions: PendingDeletions
    records: dict[str, Json] = field(default_factory=dict)
    copier: EngineCopier | None = None
    fetcher: RestoreFetcher | None = None
    secret_problem: str | None = None
    secret_due_at: float = 0
    may_be_unused: bool = False

    @property
    def problem(self) -> str | None:
        copier = self.copier
        copying = (copier.destination.probe.problem or copier.problem) if copier else None
        return self.secret_problem or copying


class LocalBackupCopies:
    def __init__(self, home: Home, on_fetched: Callable[[EngineId], None]) -> None:
        self._home, self._on_fetched = home, on_fetched
        self._on_change: Callable[[EngineId | None], None] = lambda _: None
        self._lock, self._wake = threading.RLock(), threading.Event()
        self._engines: dict[EngineId, _EngineState] = {}
        self._destinations: dict[Bucket, Destination] = {}
        self._seen_archives: set[str] = set()
        self._complete_at = 0.0
        """When the reconcilers will have named every backup."""

    @cached_property
    def _locations(self) -> StoreLocations:
        return StoreLocations(self._home)

    def start(self, on_change: Callable[[EngineId | None], None]) -> None:
        self._on_change = on_change
        self._complete_at = time.monotonic() + _FIRST_RECONCILES_SECONDS
        for engine in list_engines_with_deletions(self._home):
            self._get_state(engine)
        metrics.BACKUP_STORE_ARCHIVE_LAG.set_function(
            lambda: max((each.archive_lag_seconds for each in self._plane_copiers()), default=0)
        )
        threading.Thread(target=self._run, name="backup-copies", daemon=True).start()

    def use_plane_store(
        self, cluster: Cluster, spec: BackupStoreSpec | None, before: BackupStoreStatus | None
    ) -> BackupStoreStatus:
        last_bucket, problem = self._locations.plane_bucket, None
        try:
            bucket = backup_buckets.read_plane_bucket(cluster, spec) if spec else None
            self._locations.set_plane_bucket(bucket)
        except (DriverError, ObjectStoreError) as error:
            problem = str(error)
        except OSError as error:
            problem = f"The backup store's settings could not be saved: {error.strerror}."
        if self._locations.plane_bucket != last_bucket:
            self._wake.set()
            for engine in list(self._engines):
                self._on_change(engine)
        status = self._describe_plane_store(spec, problem, before)
        metrics.BACKUP_STORE_CONFIGURED.set(spec is not None)
        metrics.BACKUP_STORE_FAILING.set(status.problem is not None)
        metrics.BACKUP_STORE_PENDING_BACKUPS.set(status.pending_backups)
        return status

    def use_own_store(self, cluster: Cluster, engine: Engine) -> str | None:
        if not self._wants_own_store(engine):
            return None
        state = self._get_state(engine.id)
        if not self._locations.has_own_store(engine.id):
            self._locations.set_own_bucket(engine.id, None)
            state.secret_due_at = 0
        if state.secret_problem or time.monotonic() >= state.secret_due_at:
            try:
                bucket = backup_buckets.find_own_bucket(cluster, engine)
            except (DriverError, ObjectStoreError) as error:
                state.secret_problem = str(error)
            else:
                before = self._locations.bucket_for(engine.id)
                # Only the keys may change, because the backups are in the first bucket.
                if bucket and (before is None or before.address == bucket.address):
                    self._locations.set_own_bucket(engine.id, bucket)
                state.secret_problem = None
                try:
                    publish_project_key(cluster, self._home, engine.id.namespace)
                except KubeError as error:  # Such as a quota, which must not stop the service.
                    state.secret_problem = f"The key to the backups' copies was not saved: {error}"
            state.secret_due_at = time.monotonic() + _SECRET_INTERVAL_SECONDS
        return state.problem

    def copy_backup(self, backup: ServiceBackup) -> StoreCopy | None:
        engine, name = EngineId.from_backup(backup), backup.spec.backup_name
        with self._lock:
            state = self._get_state(engine)
            if is_new := name not in state.records:
                state.records[name] = backup.manifest() | {"status": backup.status.to_json()}
            copier = self._get_copier(state)
        if copier is None:
            has_store = self._locations.has_own_store(engine)
            return StoreCopy(phase=StoreCopyPhase.PENDING) if has_store else None
        if is_new and name not in copier.stored_backups:
            copier.backups_task.request()
            self._wake.set()
        recorded = backup.status.store_copy
        if not copier.is_listed and recorded and recorded.store_id == copier.destination.id:
            return recorded
        return StoreCopy(phase=copier.phase_of(name), store_id=copier.destination.id)

    def fetch(self, source: BackupSource) -> bool:
        with self._lock:
            self._get_copier(state := self._get_state(source.engine))
            fetcher = state.fetcher
        return fetcher is None or fetcher.poll(source.name)

    def delete_backup(self, engine: EngineId, name: str) -> None:
        """Has the store's copy deleted too, once the local one has been."""
        with self._lock:
            self._get_state(engine).records.pop(name, None)
            self._request_deletion(engine, backups={name}, files=set())

    @contextmanager
    def pruning_archive(self, engine: EngineId, *, entirely: bool = False) -> Iterator[None]:
        if self._locations.bucket_for(engine) is None:
            yield
            return
        files = ArchiveFiles(CopyNames(self._home, engine).local_archive)
        before = set(files.scan())
        if entirely and (copier := self._get_state(engine).copier):
            before.update(list(copier.stored_files))
        try:
            yield
        finally:
            if pruned := before - files.scan().keys():
                self._request_deletion(engine, backups=set(), files=pruned)

    def poll(self) -> None:
        """Starts whichever copies, deletions and checks are due."""
        with self._lock:
            if not self._locations.is_empty:
                self._discover_archives()
            used = {self._locations.plane_bucket}
            for engine, state in list(self._engines.items()):
                if self._is_unused(state):
                    self._locations.forget(engine)
                    del self._engines[engine]
                elif copier := self._get_copier(state):
                    used.add(copier.destination.store.bucket)
                    copier.poll()
            self._destinations = {
                bucket: self._get_destination(bucket) for bucket in used if bucket
            }
            for destination in self._destinations.values():
                destination.probe.poll()

    def note_erased(self, engine: EngineId) -> None:
        if state := self._engines.get(engine):
            state.may_be_unused = True

    def _is_unused(self, state: _EngineState) -> bool:
        """Returns whether nothing is left of an engine, so that its store's keys can go too."""
        copier, names = state.copier, state.names
        if not state.may_be_unused or state.records or state.deletions:
            return False
        if copier and (copier.is_busy or not copier.is_store_empty):
            return False
        folders = (names.local_engine, names.local_archive, names.local_backups)
        return not any(folder.exists() for folder in folders)

    def _run(self) -> None:
        while True:
            try:
                self.poll()
            except Exception:
                log.exception("Looking for backups to copy failed")
            self._wake.wait(_POLL_SECONDS)
            self._wake.clear()

    def _discover_archives(self) -> None:
        with suppress(FileNotFoundError):
            keys = set(os.listdir(self._home.root / "archives"))  # noqa: PTH208
            for engine in filter(None, map(parse_engine_key, keys - self._seen_archives)):
                self._get_state(engine)
            self._seen_archives = keys

    def _wants_own_store(self, engine: Engine) -> bool:
        if self._locations.has_own_store(engine.id) or backup_buckets.get_tenant_store(engine):
            return True
        if not (engine.plan.backup.enabled and backup_buckets.uses_bucket_claim(engine)):
            return False
        # An engine whose plan has changed stays with the plane's store, which has its backups.
        state = self._get_state(engine.id)
        return not (state.copier and state.copier.is_listed and not state.copier.is_store_empty)

    def _get_state(self, engine: EngineId) -> _EngineState:
        with self._lock:
            if engine not in self._engines:
                deletions = PendingDeletions(self._home, engine)
                self._engines[engine] = _EngineState(CopyNames(self._home, engine), deletions)
            return self._engines[engine]

    def _get_destination(self, bucket: Bucket) -> Destination:
        if bucket not in self._destinations:
            self._destinations[bucket] = Destination(self._home, self._locations.open_store(bucket))
        return self._destinations[bucket]

    def _get_copier(self, state: _EngineState) -> EngineCopier | None:
        engine = state.names.engine
        bucket = self._locations.bucket_for(engine)
        if state.copier and state.copier.destination.store.bucket != bucket:
            state.copier.is_retired = True
            state.copier = state.fetcher = None
        if bucket and state.copier is None:
            destination, on_change = self._get_destination(bucket), partial(self._report, engine)
            store = self._locations.open_store(bucket, engine)
            state.copier = EngineCopier(
                state.names, destination, store, state.records, state.deletions, on_change
            )
            on_fetched = partial(self._on_fetched, engine)
            state.fetcher = RestoreFetcher(state.copier, state.deletions, on_fetched)
        return state.copier

    def _report(self, engine: EngineId) -> None:
        self._on_change(engine)
        self._on_change(None)

    def _request_deletion(self, engine: EngineId, backups: set[str], files: set[str]) -> None:
        with self._lock:
            state = self._get_state(engine)
            state.may_be_unused = True
            if copier := self._get_copier(state):
                state.deletions.add(backups, files)
                copier.backups_task.request()
                self._wake.set()

    def _plane_copiers(self) -> list[EngineCopier]:
        states = list(self._engines.items())
        shared = (state for engine, state in states if not self._locations.has_own_store(engine))
        return [copier for state in shared if (copier := state.copier)]

    def _describe_plane_store(
        self, spec: BackupStoreSpec | None, problem: str | None, before: BackupStoreStatus | None
    ) -> BackupStoreStatus:
        failing = sorted(
            f"{engine.namespace}/{engine.name}"
            for engine, state in list(self._engines.items())
            if self._locations.has_own_store(engine) and state.problem
        )
        status = BackupStoreStatus(failing_own_stores=failing[:_MAX_LISTED_SERVICES])
        if spec is None:
            return status
        bucket, copiers = self._locations.plane_bucket, self._plane_copiers()
        destination = self._destinations.get(bucket) if bucket else None
        problems = [problem, destination.probe.problem if destination else None]
        status.address = f"{spec.endpoint.rstrip('/')}/{spec.bucket}"
        status.problem = next(filter(None, [*problems, *(each.problem for each in copiers)]), None)
        if not status.problem and before and before.problem and before.address == status.address:
            # Neither a restart nor one upload that got through ends a problem.
            if not (destination and destination.probe.has_succeeded):
                status.problem = before.problem
            elif time.monotonic() < self._complete_at or not all(
                each.is_caught_up for each in copiers
            ):
                status.problem = _CATCHING_UP_MESSAGE
        status.pending_backups = sum(len(each.pending_backups) for each in copiers)
        if status.problem:  # Otherwise it would change all the time, and mean little.
            status.pending_archive_bytes = sum(each.pending_archive_bytes for each in copiers)
        return status
