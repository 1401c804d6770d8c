from chandlery.contract.kinds.backup import BackupOrigin
from chandlery.contract.kinds.blueprint import OperationStep
from chandlery.contract.names import derived_name
from chandlery.contract.quantities import format_bytes
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.queue import OperationState
from chandlery.controller.operations.base import (
    OperationContext,
    OperationRunner,
    ResultKey,
    failed,
    running,
    succeeded,
)
from chandlery.controller.reconcilers import backup


class BackupRunner(OperationRunner):
    """Its record has the same deadline, and cleans up after itself."""

    def begin(self, turn: OperationContext) -> dict[str, str]:
        stem = f"{turn.service.name}-{turn.operation.status.started_at:%Y%m%d-%H%M}"
        return {ResultKey.BACKUP_NAME: derived_name(stem, turn.operation.uid)}

    def step(self, turn: OperationContext) -> OperationState:
        name = turn.operation.status.result[ResultKey.BACKUP_NAME]
        record = turn.controller.store.get_backup(turn.key, name)
        if record is None:
            backup.request_backup(turn.controller, turn.service, name, BackupOrigin.MANUAL)
        if record is None or not record.finished:
            return running("Copying the data and verifying the copy.", OperationStep.BACK_UP)
        state = record.status.backup
        if state.size_bytes is None:
            return failed(Reason.BACKUP_FAILED, f"The backup failed: {state.message}")
        return succeeded(f"Backed up and verified {format_bytes(state.size_bytes)}.")
