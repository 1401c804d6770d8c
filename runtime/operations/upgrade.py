from dataclasses import replace

from contract.kinds.operation import OperationPhase
from contract.rules.preview import as_after
from contract.rules.queue import Standing
from runtime.operations.backup import Backup
from runtime.operations.reconfigure import mark_as_operated
from runtime.operations.steps import Step
from runtime.operations.turn import Turn, running


class MajorUpgrade(Backup):
    """Upgrades a copy, so that until that is whole the engine can start again as it was."""

    def step(self, turn: Turn) -> Standing:
        if turn.configuration.data_id != turn.operation.uid:
            return self._copy(turn)
        if not turn.applied:
            return running(turn.progress, Step.START)
        backup = super().step(turn)
        if backup.phase is OperationPhase.RUNNING:
            return backup
        return replace(
            backup, message=f"It runs {turn.configuration.engine_version}. {backup.message}"
        )

    def _copy(self, turn: Turn) -> Standing:
        now, uid = turn.configuration, turn.operation.uid
        wanted = as_after(turn.offered, now, turn.operation.spec.parameters)
        if not turn.driver.has_release(wanted.engine_version):
            return running(f"Downloading {wanted.engine_version}.", Step.DOWNLOAD)
        turn.aim_for(now.model_copy(update={"offline": True}))
        if not turn.applied:
            return running(turn.progress, Step.STOP)
        if not turn.driver.upgrade_data(turn.engine, wanted.engine_version, uid):
            return running("Copying the data into the new version.", Step.UPGRADE)
        mark_as_operated(turn)
        turn.aim_for(wanted.model_copy(update={"offline": False, "data_id": uid}))
        return running("Starting on the new data.", Step.START)

    def give_up(self, turn: Turn) -> bool:
        if turn.configuration.data_id == turn.operation.uid:
            return True
        if discarded := turn.driver.discard_new_data(turn.engine):
            turn.aim_for(turn.configuration.model_copy(update={"offline": False}))
        return discarded
