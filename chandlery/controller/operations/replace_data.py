"""Runs the operations that build new data beside the old, which stays until they finish."""

from dataclasses import replace

from chandlery.contract.kinds import ServiceBackup
from chandlery.contract.kinds.blueprint import OperationStep
from chandlery.contract.kinds.operation import OperationPhase
from chandlery.contract.kinds.service_status import EffectiveConfiguration
from chandlery.contract.meta import utc_now
from chandlery.contract.rules import restores
from chandlery.contract.rules.plans import major_version
from chandlery.contract.rules.preview import configuration_after
from chandlery.contract.rules.queue import OperationState
from chandlery.contract.rules.recovery import parse_target_time, require_usable_backup
from chandlery.controller.operations.backup import BackupRunner
from chandlery.controller.operations.base import OperationContext, ResultKey, running
from chandlery.controller.operations.reconfigure import record_spec_overrides
from chandlery.controller.planes.interface import (
    BackupSource,
    ensure_backup_files,
    ensure_release,
    require,
)
from chandlery.controller.reconcilers import archive, disks
from chandlery.controller.reconcilers.backup import cancel_unfinished_backups


class _DataReplacementRunner(BackupRunner):
    """Replaces the data and then takes a backup, since the new data starts a new archive."""

    def step(self, run: OperationContext) -> OperationState:
        if run.configuration.data_id != run.operation.uid:
            return self.prepare_data(run)
        if not run.is_applied:
            return running(run.progress_message, OperationStep.START)
        backup = super().step(run)
        if backup.phase is OperationPhase.RUNNING:
            return backup
        return replace(backup, message=f"{self.success_message(run)} {backup.message}")

    def prepare_data(self, run: OperationContext) -> OperationState:
        raise NotImplementedError

    def success_message(self, run: OperationContext) -> str:
        raise NotImplementedError

    def switch_to_new_data(
        self, run: OperationContext, wanted: EffectiveConfiguration
    ) -> OperationState:
        # A backup of the old data must not be recorded as one of the new.
        message = "The service's data was replaced first."
        if not cancel_unfinished_backups(run.controller, run.key, message):
            return running("Stopping a backup that is under way.")
        run.set_configuration(
            wanted.model_copy(update={"offline": False, "data_id": run.operation.uid})
        )
        return running("Starting on the new data.", OperationStep.START)

    def roll_back(self, run: OperationContext) -> bool:
        if run.configuration.data_id == run.operation.uid:
            return True
        if discarded := run.driver.backups.discard_new_data(run.engine):
            run.set_configuration(run.configuration.model_copy(update={"offline": False}))
        return discarded


class MajorUpgradeRunner(_DataReplacementRunner):
    def prepare_data(self, run: OperationContext) -> OperationState:
        current, parameters = run.configuration, run.operation.spec.parameters
        wanted = configuration_after(run.operation_blueprint, current, parameters)
        if not ensure_release(run.driver, wanted.engine_version):
            return running(f"Downloading {wanted.engine_version}.", OperationStep.DOWNLOAD)
        disks.require_room(run.controller, "The upgrade")
        run.set_configuration(current.model_copy(update={"offline": True}))
        if not run.is_applied:
            return running(run.progress_message, OperationStep.STOP)
        upgrade = require(run.driver.major_upgrade, "This engine cannot be upgraded in place.")
        if not upgrade.upgrade_data(run.engine, wanted.engine_version, run.operation.uid):
            return running("Copying the data into the new version.", OperationStep.UPGRADE)
        record_spec_overrides(run)
        return self.switch_to_new_data(run, wanted)

    def success_message(self, run: OperationContext) -> str:
        return f"The service runs {run.configuration.engine_version}."


class RestoreInPlaceRunner(_DataReplacementRunner):
    def begin(self, run: OperationContext) -> dict[str, str]:
        backups = run.controller.store.list_by_key(ServiceBackup, run.key)
        point = restores.validate_restore_in_place(
            run.operation.spec.parameters, run.service, backups, utc_now()
        )
        return super().begin(run) | {
            ResultKey.RESTORED_BACKUP: point.backup.name,
            ResultKey.RESTORED_TO: str(point),
        }

    def prepare_data(self, run: OperationContext) -> OperationState:
        target_time = run.operation.spec.parameters.get(restores.TARGET_TIME_PARAMETER)
        name = run.operation.status.result[ResultKey.RESTORED_BACKUP]
        backup = require_usable_backup(run.controller.store.get_backup(run.key, name), "")
        point = restores.RestorePoint(
            backup, parse_target_time(target_time, "") if target_time else None
        )
        wanted = run.configuration
        if major_version(point.release) != major_version(wanted.engine_version):
            wanted = wanted.model_copy(update={"engine_version": point.release})
        disks.require_room(run.controller, "The restore")
        if not (
            ensure_release(run.driver, wanted.engine_version)
            and ensure_backup_files(run.controller.plane, BackupSource.from_backup(backup))
            and archive.ensure_archived_until(run.controller, run.driver, backup, point.target_time)
            and run.driver.backups.restore_data(
                run.engine_with(wanted),
                BackupSource.from_backup(backup),
                point.target_time,
                run.operation.uid,
            )
        ):
            return running(f"Restoring {name} beside the running service.", OperationStep.RESTORE)
        return self.switch_to_new_data(run, wanted)

    def success_message(self, run: OperationContext) -> str:
        return f"The data is as of {run.operation.status.result[ResultKey.RESTORED_TO]}."
