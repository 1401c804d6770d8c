"""Operations that make new data beside the old. Until that is whole, the old can go on."""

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
from chandlery.controller.planes.interface import BackupSource, ensure_release, require
from chandlery.controller.reconcilers import archive
from chandlery.controller.reconcilers.backup import cancel_unfinished_backups


class _DataReplacementRunner(BackupRunner):
    """Ends with a backup, since the archive of the new data begins afresh."""

    def step(self, turn: OperationContext) -> OperationState:
        if turn.configuration.data_id != turn.operation.uid:
            return self.prepare_data(turn)
        if not turn.is_applied:
            return running(turn.progress_message, OperationStep.START)
        backup = super().step(turn)
        if backup.phase is OperationPhase.RUNNING:
            return backup
        return replace(backup, message=f"{self.success_message(turn)} {backup.message}")

    def prepare_data(self, turn: OperationContext) -> OperationState:
        raise NotImplementedError

    def success_message(self, turn: OperationContext) -> str:
        raise NotImplementedError

    def switch_to_new_data(
        self, turn: OperationContext, wanted: EffectiveConfiguration
    ) -> OperationState:
        # A backup of the old data must not be recorded as one of the new.
        if not cancel_unfinished_backups(
            turn.controller, turn.key, "The service's data was replaced first."
        ):
            return running("Stopping a backup that is under way.")
        turn.set_configuration(
            wanted.model_copy(update={"offline": False, "data_id": turn.operation.uid})
        )
        return running("Starting on the new data.", OperationStep.START)

    def roll_back(self, turn: OperationContext) -> bool:
        if turn.configuration.data_id == turn.operation.uid:
            return True
        if discarded := turn.driver.backups.discard_new_data(turn.engine):
            turn.set_configuration(turn.configuration.model_copy(update={"offline": False}))
        return discarded


class MajorUpgradeRunner(_DataReplacementRunner):
    def prepare_data(self, turn: OperationContext) -> OperationState:
        now = turn.configuration
        wanted = configuration_after(turn.operation_blueprint, now, turn.operation.spec.parameters)
        if not ensure_release(turn.driver, wanted.engine_version):
            return running(f"Downloading {wanted.engine_version}.", OperationStep.DOWNLOAD)
        turn.set_configuration(now.model_copy(update={"offline": True}))
        if not turn.is_applied:
            return running(turn.progress_message, OperationStep.STOP)
        upgrade = require(turn.driver.major_upgrade, "This engine cannot be upgraded in place.")
        if not upgrade.upgrade_data(turn.engine, wanted.engine_version, turn.operation.uid):
            return running("Copying the data into the new version.", OperationStep.UPGRADE)
        record_spec_overrides(turn)
        return self.switch_to_new_data(turn, wanted)

    def success_message(self, turn: OperationContext) -> str:
        return f"It runs {turn.configuration.engine_version}."


class RestoreInPlaceRunner(_DataReplacementRunner):
    def begin(self, turn: OperationContext) -> dict[str, str]:
        backups = turn.controller.store.list_by_key(ServiceBackup, turn.key)
        point = restores.validate_restore_in_place(
            turn.operation.spec.parameters, turn.service, backups, utc_now()
        )
        return super().begin(turn) | {
            ResultKey.RESTORED_BACKUP: point.backup.name,
            ResultKey.RESTORED_TO: str(point),
        }

    def prepare_data(self, turn: OperationContext) -> OperationState:
        given, name = (
            turn.operation.spec.parameters.get(restores.TARGET_TIME_PARAMETER),
            turn.operation.status.result[ResultKey.RESTORED_BACKUP],
        )
        backup = require_usable_backup(turn.controller.store.get_backup(turn.key, name), "")
        point, wanted = (
            restores.RestorePoint(backup, parse_target_time(given, "") if given else None),
            turn.configuration,
        )
        if major_version(point.release) != major_version(wanted.engine_version):
            wanted = wanted.model_copy(update={"engine_version": point.release})
        if not (
            ensure_release(turn.driver, wanted.engine_version)
            and archive.ensure_archived_until(
                turn.controller, turn.driver, backup, point.target_time
            )
            and turn.driver.backups.restore_data(
                turn.engine_with(wanted),
                BackupSource.from_backup(backup),
                point.target_time,
                turn.operation.uid,
            )
        ):
            return running(f"Restoring {name} beside the running service.", OperationStep.RESTORE)
        return self.switch_to_new_data(turn, wanted)

    def success_message(self, turn: OperationContext) -> str:
        return f"Its data is as of {turn.operation.status.result[ResultKey.RESTORED_TO]}."
