"""Runs the `Backup` operation."""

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
    """Requests a ServiceBackup and follows it. That has the same deadline, and its own cleanup."""

    def begin(self, run: OperationContext) -> dict[str, str]:
        prefix = f"{run.service.name}-{run.operation.status.started_at:%Y%m%d-%H%M}"
        return {ResultKey.BACKUP_NAME: derived_name(prefix, run.operation.uid)}

    def step(self, run: OperationContext) -> OperationState:
        name = run.operation.status.result[ResultKey.BACKUP_NAME]
        record = run.controller.store.get_backup(run.key, name)
        if record is None:
            backup.request_backup(run.controller, run.service, name, BackupOrigin.MANUAL)
        if record is None or not record.finished:
            return running("Copying the data and verifying the copy.", OperationStep.BACK_UP)
        state = record.status.backup
        if state.size_bytes is None:
            return failed(Reason.BACKUP_FAILED, f"The backup failed: {state.message}")
        return succeeded(f"Backed up and verified {format_bytes(state.size_bytes)}.")
