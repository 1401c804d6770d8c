"""Backups, and the copies of an engine that are made from them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import partial

from chandlery.adapters.kube.builtin import JOB
from chandlery.adapters.s3 import BucketObject, ObjectStoreError
from chandlery.contract.meta import Json
from chandlery.contract.names import Label, digest
from chandlery.contract.rules.plans import major_version
from chandlery.controller.planes.interface import (
    BackupSource,
    DriverError,
    Engine,
    EngineId,
    FinishedBackup,
    RecoveryWindow,
)
from chandlery.controller.planes.kubernetes import backup_locations, backup_store
from chandlery.controller.planes.kubernetes.base_driver import KubernetesBaseDriver
from chandlery.controller.planes.kubernetes.driver_state import DRILL_DATA_ID, StateStore
from chandlery.controller.planes.kubernetes.instance_spec import RestoreOrigin
from chandlery.controller.planes.kubernetes.live_objects import (
    LiveObjects,
    is_condition_true,
    name_of,
)
from chandlery.controller.planes.kubernetes.reconcile_context import ReconcileContext


class KubernetesBackupDriver(KubernetesBaseDriver):
    def scheduled_backups(self, engine: Engine) -> list[str] | None:
        visit = self._new_context(engine)
        return self._workload.list_scheduled_backups(visit.serving_instance(), visit.live)

    def back_up(self, engine: Engine, name: str) -> FinishedBackup | None:
        problem, visit = self._check_backup_store(engine), self._new_context(engine)
        if visit.backup_location is None:
            raise DriverError(problem or "The service has no backup store.")
        with _as_driver_error():
            if (receipt := backup_store.read_manifest(visit.backup_location, name)) is None:
                site, part = visit.serving_instance(), _backup_part(name)
                taking = self._workload.backup_manifests_to_apply(site, name, visit.live)
                wanted = [_with_part_label(each, part) for each in taking]
                self._applier.apply(visit.live, wanted)
                if (taken := self._workload.poll_backup(site, name, visit.live)) is None:
                    return None
                receipt = backup_store.write_manifest(
                    visit.backup_location, name, taken, engine.configuration.parameters
                )
        self._applier.remove_parts(visit.live, _backup_part(name).__eq__)
        major = major_version(engine.configuration.engine_version)
        return FinishedBackup(receipt.id, major, self._workload.backup_format, receipt.size_bytes)

    def delete_backup(
        self, engine: EngineId, kept: backup_locations.BackupLocation, name: str
    ) -> bool:
        if not self._applier.remove_parts(
            LiveObjects(self._cluster, engine), _backup_part(name).__eq__
        ):
            return False
        with _as_driver_error():
            backup_store.delete_backup(kept, name)
        return True

    def restore_data(
        self, engine: Engine, source: BackupSource, moment: datetime | None, data_id: str
    ) -> bool:
        self._check_backup_store(engine)
        visit = self._new_context(engine)
        copy = visit.get_or_add_copy(data_id)
        if copy.origin is None:
            kept = backup_locations.get_location(self._cluster, source.engine)
            with _as_driver_error():
                backup = backup_store.verify_backup(kept, source.name)
            assert kept is not None
            end = (
                self.recovery_windows([source])[source].last_file
                if data_id == DRILL_DATA_ID
                else ""
            )
            copy.origin = RestoreOrigin(
                engine=source.engine,
                store=kept.store,
                backup=backup,
                moment=moment,
                archive_end=end,
            )
        return self._reconcile_copy(visit, data_id)

    def run_drill(self, engine: Engine, source: BackupSource) -> bool:
        # Its end takes several turns, in which it must not begin again.
        copy = self._new_context(engine).state.copies.get(DRILL_DATA_ID)
        if copy and copy.verdict is not None:
            if copy.verdict:
                raise DriverError(copy.verdict)
            return True
        try:
            passed = self.restore_data(engine, source, None, DRILL_DATA_ID)
        except DriverError as error:
            self._record_drill_result(engine, str(error))
            raise
        if passed:
            self._record_drill_result(engine, "")
        return passed

    def clean_up_drill(self, engine: Engine) -> bool:
        return self._drop_copy(self._new_context(engine), DRILL_DATA_ID)

    def upgrade_data(self, engine: Engine, release: str, data_id: str) -> bool:
        """In place. Once the data is converted, only the way forward is left, whatever fails."""
        visit = self._new_context(engine)
        now = visit.get_or_add_copy(engine.configuration.data_id)
        visit.state.copies.setdefault(data_id, now.model_copy(update={"upgrade_to": release}))
        return self._reconcile_copy(visit, data_id)

    def discard_new_data(self, engine: Engine) -> bool:
        visit, serving = self._new_context(engine), (engine.configuration.data_id, DRILL_DATA_ID)
        others = [each for each in visit.state.copies if each not in serving]
        return all([self._drop_copy(visit, each) for each in others])  # noqa: C419

    def recovery_windows(
        self, sources: Sequence[BackupSource]
    ) -> dict[BackupSource, RecoveryWindow]:
        return {
            each: self._plane_context.cached(each, partial(self._compute_recovery_window, each))
            for each in sources
        }

    def archive_now(self, engine: Engine) -> None:
        visit = self._new_context(engine)
        if job := self._workload.build_archive_job(visit.serving_instance()):
            self._applier.apply(visit.live, [_with_part_label(job, "archive")])
            found = visit.live.get(JOB, name_of(job))
            if is_condition_true(found, "Complete") or is_condition_true(found, "Failed"):
                self._applier.delete(JOB, found)

    def prune_archive(
        self, engine: EngineId, needed: Sequence[BackupSource], growing: str | None
    ) -> None:
        # A store that is down must not hold up a deletion.
        with suppress(ObjectStoreError):
            key = engine, tuple(needed), growing
            self._plane_context.cached_hourly(key, partial(self._prune, engine, needed, growing))

    def _prune(self, engine: EngineId, needed: Sequence[BackupSource], growing: str | None) -> None:
        if (kept := backup_locations.get_location(self._cluster, engine)) is None:
            return
        notebook = StateStore(self._cluster, engine)
        if not (needed or notebook.exists):
            kept.bucket.remove(each.key for each in kept.bucket.list_objects(kept.store.root))
            backup_locations.delete_location(self._cluster, engine)
            return
        receipts = [backup_store.read_manifest(kept, each.name) for each in needed]
        # New data may archive before its configuration names it.
        if all(receipts) and notebook.state.copies.keys() <= {growing or "", DRILL_DATA_ID}:
            known = [each for each in receipts if each]
            kept.bucket.remove(
                self._workload.prunable_archive_keys(kept.bucket, kept.store, known, growing)
            )

    def _compute_recovery_window(self, source: BackupSource) -> RecoveryWindow:
        if self._workload.has_archive and (
            kept := backup_locations.get_location(self._cluster, source.engine)
        ):
            with suppress(ObjectStoreError):
                if receipt := backup_store.read_manifest(kept, source.name):
                    return self._workload.recovery_window(
                        partial(self._list_folder_cached, kept), kept.store, receipt
                    )
        return RecoveryWindow(None, complete=False)

    def _list_folder_cached(
        self, kept: backup_locations.BackupLocation, folder: str
    ) -> list[BucketObject]:
        """Once for all of the backups that share an archive."""
        return self._plane_context.cached(folder, lambda: list(kept.bucket.list_objects(folder)))

    def _reconcile_copy(self, visit: ReconcileContext, data_id: str) -> bool:
        sight, claim = self._apply_and_observe(visit, visit.build_instance(data_id))
        if sight.upgraded and visit.get_or_add_copy(data_id).upgrade_to:
            return True
        if claim or sight.failure:
            raise DriverError(f"Its {claim}." if claim else sight.failure)
        return sight.serving and not sight.pending_message and sight.logins_applied

    def _record_drill_result(self, engine: Engine, verdict: str) -> None:
        visit = self._new_context(engine)
        visit.get_or_add_copy(DRILL_DATA_ID).verdict = verdict
        visit.state_store.save()


def _backup_part(backup: str) -> str:
    return f"backup-{digest(backup)}"


def _with_part_label(manifest: Json, part: str) -> Json:
    manifest["metadata"]["labels"][Label.PART] = part
    return manifest


@contextmanager
def _as_driver_error() -> Iterator[None]:
    try:
        yield
    except ObjectStoreError as error:
        raise DriverError(str(error)) from error
