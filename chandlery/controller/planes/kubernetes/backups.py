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
        problem = self._instances.check_backup_store(engine)
        context = self._instances.new_context(engine)
        if context.backup_location is None:
            raise DriverError(problem or "The service has no backup store.")
        with _as_driver_error():
            if (manifest := backup_store.read_manifest(context.backup_location, name)) is None:
                instance, part = context.serving_instance(), _backup_part(name)
                manifests = self._workload.backup_manifests_to_apply(instance, name, context.live)
                wanted = [objects.with_part_label(manifest, part) for manifest in manifests]
                self._applier.apply(context.live, wanted)
                if (completed := self._workload.poll_backup(instance, name, context.live)) is None:
                    return None
                manifest = backup_store.write_manifest(
                    context.backup_location, name, completed, engine.configuration.parameters
                )
        self._applier.remove_parts(context.live, _backup_part(name).__eq__)
        major = major_version(engine.configuration.engine_version)
        return FinishedBackup(manifest.id, major, self._workload.backup_format, manifest.size_bytes)

    def delete_backup(
        self, engine: EngineId, location: backup_locations.BackupLocation, name: str
    ) -> bool:
        live = LiveObjects(self._instances.cluster, engine)
        if not self._applier.remove_parts(live, _backup_part(name).__eq__):
            return False
        with _as_driver_error():
            backup_store.delete_backup(location, name)
        return True

    def restore_data(
        self, engine: Engine, source: BackupSource, target_time: datetime | None, data_id: str
    ) -> bool:
        self._instances.check_backup_store(engine)
        context = self._instances.new_context(engine)
        copy = context.get_or_add_copy(data_id)
        if copy.origin is None:
            location = backup_locations.get_location(self._instances.cluster, source.engine)
            with _as_driver_error():
                backup = backup_store.verify_backup(location, source.name)
            assert location is not None
            is_drill = data_id == DRILL_DATA_ID
            end = get_recovery_window(self._archive, source).last_file if is_drill else ""
            copy.origin = RestoreOrigin(
                engine=source.engine,
                store=location.store,
                backup=backup,
                target_time=target_time,
                archive_end=end,
            )
        return self._reconcile_copy(context, data_id)

    def run_drill(self, engine: Engine, source: BackupSource) -> bool:
        # Cleanup takes several reconciles, during which the drill must not restart.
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
        """Upgrades in place. Once the data is converted, there is no rollback."""
        context = self._instances.new_context(engine)
        current = context.get_or_add_copy(engine.configuration.data_id)
        context.state.copies.setdefault(data_id, current.model_copy(update={"upgrade_to": release}))
        return self._reconcile_copy(context, data_id)

    def discard_new_data(self, engine: Engine) -> bool:
        context = self._instances.new_context(engine)
        serving = (engine.configuration.data_id, DRILL_DATA_ID)
        others = [key for key in context.state.copies if key not in serving]
        return all([self._instances.drop_copy(context, key) for key in others])  # noqa: C419

    def _reconcile_copy(self, context: ReconcileContext, data_id: str) -> bool:
        instance = context.build_instance(data_id)
        observed, conflict = self._instances.apply_and_observe(context, instance)
        if observed.upgraded and context.get_or_add_copy(data_id).upgrade_to:
            return True
        if conflict or observed.failure:
            raise DriverError(f"The engine's {conflict}." if conflict else observed.failure)
        return observed.serving and not observed.pending_message and observed.logins_applied

    def _record_drill_result(self, engine: Engine, error: str) -> None:
        context = self._instances.new_context(engine)
        context.get_or_add_copy(DRILL_DATA_ID).drill_error = error
        context.state_store.save()


class KubernetesBackupSchedule:
    def __init__(self, instances: InstanceManager, workload: SupportsBackupSchedule) -> None:
        self._instances, self._workload = instances, workload

    def scheduled_backups(self, engine: Engine) -> list[str]:
        context = self._instances.new_context(engine)
        return self._workload.list_scheduled_backups(context.serving_instance(), context.live)


def _backup_part(backup: str) -> str:
    return f"backup-{digest(backup)}"


@contextmanager
def _as_driver_error() -> Iterator[None]:
    try:
        yield
    except ObjectStoreError as error:
        raise DriverError(str(error)) from error
