"""Reads an engine's archive, and removes what no backup needs from its folder in the store."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from chandlery.adapters.kube.builtin import JOB
from chandlery.adapters.s3 import Bucket, BucketObject, ObjectStoreError
from chandlery.controller.planes.interface import (
    NO_RECOVERY_WINDOW,
    BackupSource,
    Engine,
    EngineId,
    RecoveryWindow,
)
from chandlery.controller.planes.kubernetes import backup_locations, backup_store, objects
from chandlery.controller.planes.kubernetes.driver_state import DRILL_DATA_ID, StateStore
from chandlery.controller.planes.kubernetes.instances import InstanceManager
from chandlery.controller.planes.kubernetes.live_objects import is_condition_true, name_of
from chandlery.controller.planes.kubernetes.workload import SupportsArchive


class KubernetesArchive:
    def __init__(self, instances: InstanceManager, workload: SupportsArchive) -> None:
        self._instances, self._workload = instances, workload
        self._cached = instances.plane_context.cached

    def recovery_windows(
        self, sources: Sequence[BackupSource]
    ) -> dict[BackupSource, RecoveryWindow]:
        return {
            source: self._cached(source, partial(self._compute_window, source))
            for source in sources
        }

    def archive_now(self, engine: Engine) -> None:
        context, applier = self._instances.new_context(engine), self._instances.applier
        job = self._workload.build_archive_job(context.serving_instance())
        applier.apply(context.live, [objects.with_part_label(job, "archive")])
        current = context.live.get(JOB, name_of(job))
        if is_condition_true(current, "Complete") or is_condition_true(current, "Failed"):
            applier.delete(JOB, current)

    def _compute_window(self, source: BackupSource) -> RecoveryWindow:
        if location := backup_locations.get_location(self._instances.cluster, source.engine):
            with suppress(ObjectStoreError):
                if manifest := backup_store.read_manifest(location, source.name):
                    list_folder = partial(self._list_folder, location.bucket)
                    return self._workload.recovery_window(list_folder, location.store, manifest)
        return NO_RECOVERY_WINDOW

    def _list_folder(self, bucket: Bucket, folder: str) -> list[BucketObject]:
        """Lists a folder once for all of the backups that share an archive."""
        return self._cached(folder, lambda: list(bucket.list_objects(folder)))


class KubernetesBackupCleanup:
    def __init__(self, instances: InstanceManager) -> None:
        self._instances = instances

    def retain(self, engine: Engine) -> None:
        context = self._instances.new_context(engine)
        context.state.retained = True
        if context.has_data(instance := context.serving_instance()):
            self._instances.apply_and_observe(context, instance)

    def prune(
        self, engine: EngineId, needed: Sequence[BackupSource], live_data_id: str | None
    ) -> None:
        # A store that is down must not hold up a deletion.
        with suppress(ObjectStoreError):
            key = engine, tuple(needed), live_data_id
            prune = partial(self._prune, engine, needed, live_data_id)
            self._instances.plane_context.cached_hourly(key, prune)

    def _prune(
        self, engine: EngineId, needed: Sequence[BackupSource], live_data_id: str | None
    ) -> None:
        cluster, workload = self._instances.cluster, self._instances.workload
        if (location := backup_locations.get_location(cluster, engine)) is None:
            return
        bucket, state_store = location.bucket, StateStore(cluster, engine)
        if not (needed or state_store.exists):
            bucket.remove(item.key for item in bucket.list_objects(location.store.root))
            backup_locations.delete_location(cluster, engine)
        elif isinstance(workload, SupportsArchive):
            manifests = [backup_store.read_manifest(location, source.name) for source in needed]
            # New data may archive before its configuration names it.
            settled = state_store.state.copies.keys() <= {live_data_id or "", DRILL_DATA_ID}
            if all(manifests) and settled:
                known = list(filter(None, manifests))
                keys = workload.prunable_archive_keys(bucket, location.store, known, live_data_id)
                bucket.remove(keys)
