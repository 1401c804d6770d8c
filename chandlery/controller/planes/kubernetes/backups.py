"""Takes backups, and makes the copies of an engine that restores, drills and upgrades need."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from chandlery.adapters.s3 import ObjectStoreError
from chandlery.contract.names import digest
from chandlery.contract.rules.plans import major_version
from chandlery.controller.planes.interface import (
    Archive,
    BackupSource,
    DriverError,
    Engine,
    EngineId,
    FinishedBackup,
    get_recovery_window,
)
from chandlery.controller.planes.kubernetes import backup_locations, backup_store, objects
from chandlery.controller.planes.kubernetes.driver_state import DRILL_DATA_ID
from chandlery.controller.planes.kubernetes.instance_spec import RestoreOrigin
from chandlery.controller.planes.kubernetes.instances import InstanceManager
from chandlery.controller.planes.kubernetes.live_objects import LiveObjects
from chandlery.controller.planes.kubernetes.reconcile_context import ReconcileContext
from chandlery.controller.planes.kubernetes.workload import SupportsBackupSchedule


class KubernetesBackups:
    """Implements `Backups` and `MajorUpgrade`."""

    def __init__(self, instances: InstanceManager, archive: Archive | None) -> None:
        self._instances, self._archive = instances, archive
        self._workload, self._applier = instances.workload, instances.applier

    def back_up(self, engine: Engine, name: str) -> FinishedBackup | None:
        problem, visit = (
            self._instances.check_backup_store(engine),
            self._instances.new_context(engine),
        )
        if visit.backup_location is None:
            raise DriverError(problem or "The service has no backup store.")
        with _as_driver_error():
            if (receipt := backup_store.read_manifest(visit.backup_location, name)) is None:
                site, part = visit.serving_instance(), _backup_part(name)
                taking = self._workload.backup_manifests_to_apply(site, name, visit.live)
                wanted = [objects.with_part_label(each, part) for each in taking]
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
            LiveObjects(self._instances.cluster, engine), _backup_part(name).__eq__
        ):
            return False
        with _as_driver_error():
            backup_store.delete_backup(kept, name)
        return True

    def restore_data(
        self, engine: Engine, source: BackupSource, target_time: datetime | None, data_id: str
    ) -> bool:
        self._instances.check_backup_store(engine)
        visit = self._instances.new_context(engine)
        copy = visit.get_or_add_copy(data_id)
        if copy.origin is None:
            kept = backup_locations.get_location(self._instances.cluster, source.engine)
            with _as_driver_error():
                backup = backup_store.verify_backup(kept, source.name)
            assert kept is not None
            end = (
                get_recovery_window(self._archive, source).last_file
                if data_id == DRILL_DATA_ID
                else ""
            )
            copy.origin = RestoreOrigin(
                engine=source.engine,
                store=kept.store,
                backup=backup,
                target_time=target_time,
                archive_end=end,
            )
        return self._reconcile_copy(visit, data_id)

    def run_drill(self, engine: Engine, source: BackupSource) -> bool:
        # Its end takes several turns, in which it must not begin again.
        copy = self._instances.new_context(engine).state.copies.get(DRILL_DATA_ID)
        if copy and copy.drill_error is not None:
            if copy.drill_error:
                raise DriverError(copy.drill_error)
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
        return self._instances.drop_copy(self._instances.new_context(engine), DRILL_DATA_ID)

    def upgrade_data(self, engine: Engine, release: str, data_id: str) -> bool:
        """In place. Once the data is converted, only the way forward is left, whatever fails."""
        visit = self._instances.new_context(engine)
        now = visit.get_or_add_copy(engine.configuration.data_id)
        visit.state.copies.setdefault(data_id, now.model_copy(update={"upgrade_to": release}))
        return self._reconcile_copy(visit, data_id)

    def discard_new_data(self, engine: Engine) -> bool:
        visit, serving = (
            self._instances.new_context(engine),
            (engine.configuration.data_id, DRILL_DATA_ID),
        )
        others = [each for each in visit.state.copies if each not in serving]
        return all([self._instances.drop_copy(visit, each) for each in others])  # noqa: C419

    def _reconcile_copy(self, visit: ReconcileContext, data_id: str) -> bool:
        sight, claim = self._instances.apply_and_observe(visit, visit.build_instance(data_id))
        if sight.upgraded and visit.get_or_add_copy(data_id).upgrade_to:
            return True
        if claim or sight.failure:
            raise DriverError(f"Its {claim}." if claim else sight.failure)
        return sight.serving and not sight.pending_message and sight.logins_applied

    def _record_drill_result(self, engine: Engine, error: str) -> None:
        visit = self._instances.new_context(engine)
        visit.get_or_add_copy(DRILL_DATA_ID).drill_error = error
        visit.state_store.save()


class KubernetesBackupSchedule:
    def __init__(self, instances: InstanceManager, workload: SupportsBackupSchedule) -> None:
        self._instances, self._workload = instances, workload

    def scheduled_backups(self, engine: Engine) -> list[str]:
        visit = self._instances.new_context(engine)
        return self._workload.list_scheduled_backups(visit.serving_instance(), visit.live)


def _backup_part(backup: str) -> str:
    return f"backup-{digest(backup)}"


@contextmanager
def _as_driver_error() -> Iterator[None]:
    try:
        yield
    except ObjectStoreError as error:
        raise DriverError(str(error)) from error
