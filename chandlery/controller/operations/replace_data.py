"""Operations that make new data beside the old. Until that is whole, the old can go on."""

from dataclasses import replace

from chandlery.contract.kinds import ServiceBackup
from chandlery.contract.kinds.operation import OperationPhase
from chandlery.contract.kinds.service_status import EffectiveConfiguration
from chandlery.contract.meta import utc_now
from chandlery.contract.rules import restores
from chandlery.contract.rules.plans import major_of
from chandlery.contract.rules.preview import as_after
from chandlery.contract.rules.queue import Standing
from chandlery.contract.rules.recovery import check_usable, parse_moment
from chandlery.controller.operations.backup import Backup
from chandlery.controller.operations.reconfigure import mark_as_operated
from chandlery.controller.operations.steps import Step
from chandlery.controller.operations.turn import Turn, running
from chandlery.controller.planes.interface import Source
from chandlery.controller.reconcilers import archive
from chandlery.controller.reconcilers.backup import abandon_unfinished

_FROM, _POINT = "restoredBackup", "restoredTo"


class _ReplacesData(Backup):
    """Ends with a backup, since the archive of the new data begins afresh."""

    def step(self, turn: Turn) -> Standing:
        if turn.configuration.data_id != turn.operation.uid:
            return self.prepare_data(turn)
        if not turn.is_applied:
            return running(turn.progress_message, Step.START)
        backup = super().step(turn)
        if backup.phase is OperationPhase.RUNNING:
            return backup
        return replace(backup, message=f"{self.success_message(turn)} {backup.message}")

    def prepare_data(self, turn: Turn) -> Standing:
        raise NotImplementedError

    def success_message(self, turn: Turn) -> str:
        raise NotImplementedError

    def switch_to_new_data(self, turn: Turn, wanted: EffectiveConfiguration) -> Standing:
        # A backup of the old data must not be recorded as one of the new.
        if not abandon_unfinished(
            turn.controller, turn.key, "The service's data was replaced first."
        ):
            return running("Stopping a backup that is under way.")
        turn.set_configuration(
            wanted.model_copy(update={"offline": False, "data_id": turn.operation.uid})
        )
        return running("Starting on the new data.", Step.START)

    def roll_back(self, turn: Turn) -> bool:
        if turn.configuration.data_id == turn.operation.uid:
            return True
        if discarded := turn.driver.discard_new_data(turn.engine):
            turn.set_configuration(turn.configuration.model_copy(update={"offline": False}))
        return discarded


class MajorUpgrade(_ReplacesData):
    def prepare_data(self, turn: Turn) -> Standing:
        now = turn.configuration
        wanted = as_after(turn.operation_blueprint, now, turn.operation.spec.parameters)
        if not turn.driver.ensure_release(wanted.engine_version):
            return running(f"Downloading {wanted.engine_version}.", Step.DOWNLOAD)
        turn.set_configuration(now.model_copy(update={"offline": True}))
        if not turn.is_applied:
            return running(turn.progress_message, Step.STOP)
        if not turn.driver.upgrade_data(turn.engine, wanted.engine_version, turn.operation.uid):
            return running("Copying the data into the new version.", Step.UPGRADE)
        mark_as_operated(turn)
        return self.switch_to_new_data(turn, wanted)

    def success_message(self, turn: Turn) -> str:
        return f"It runs {turn.configuration.engine_version}."


class RestoreInPlace(_ReplacesData):
    def begin(self, turn: Turn) -> dict[str, str]:
        backups = turn.controller.store.list_by_key(ServiceBackup, turn.key)
        point = restores.in_place(turn.operation.spec.parameters, turn.service, backups, utc_now())
        return super().begin(turn) | {_FROM: point.backup.name, _POINT: str(point)}

    def prepare_data(self, turn: Turn) -> Standing:
        given, name = (
            turn.operation.spec.parameters.get(restores.TARGET_TIME),
            turn.operation.status.result[_FROM],
        )
        backups = turn.controller.store.list_by_key(ServiceBackup, turn.key)
        backup = check_usable(next((each for each in backups if each.name == name), None), "")
        point, wanted = (
            restores.Point(backup, parse_moment(given, "") if given else None),
            turn.configuration,
        )
        if major_of(point.release) != major_of(wanted.engine_version):
            wanted = wanted.model_copy(update={"engine_version": point.release})
        if not (
            turn.driver.ensure_release(wanted.engine_version)
            and archive.has_reached(turn.controller, turn.driver, backup, point.target_time)
            and turn.driver.restore_data(
                turn.engine_with(wanted),
                Source.from_backup(backup),
                point.target_time,
                turn.operation.uid,
            )
        ):
            return running(f"Restoring {name} beside the running service.", Step.RESTORE)
        return self.switch_to_new_data(turn, wanted)

    def success_message(self, turn: Turn) -> str:
        return f"Its data is as of {turn.operation.status.result[_POINT]}."
