"""Reports the unlogged tables whose rows an operation did not keep."""

from dataclasses import replace

from chandlery.contract.kinds import ManagedService, ServiceOperation
from chandlery.contract.kinds.common import OperationType as Type
from chandlery.contract.kinds.operation import OperationPhase as Phase
from chandlery.contract.kinds.service_status import UnloggedTables
from chandlery.contract.rules import unlogged
from chandlery.contract.rules.queue import OperationState
from chandlery.controller.cache import ObjectKey
from chandlery.controller.context import ControllerContext
from chandlery.controller.operations.base import ResultKey


def initial_result(service: ManagedService) -> dict[str, str]:
    """Returns the primary for `status.result`, to tell afterwards whether it has moved."""
    status = service.status
    known = status.unlogged_tables is not None and len(status.topology.members) > 1
    primary = status.topology.primary
    return {ResultKey.PREVIOUS_PRIMARY: primary} if known and primary else {}


def add_to_result(
    context: ControllerContext, operation: ServiceOperation, state: OperationState
) -> OperationState:
    """Adds the tables to the final message of an operation that ran, and to its result."""
    if state.phase is Phase.SUCCEEDED and operation.spec.type in _BACKUP_MESSAGES:
        message = _BACKUP_MESSAGES[operation.spec.type]
        tables = _tables_in_backup(context, operation)
    else:
        message = "The primary moved, which emptied these unlogged tables"
        tables = _tables_emptied_by_failover(context, operation)
    if not (tables and tables.count):
        return state
    operation.status.result[ResultKey.UNLOGGED_TABLES] = str(tables)
    return replace(state, message=f"{state.message} {message}: {tables}.")


_BACKUP_MESSAGES = {
    Type.BACKUP: "The backup holds no rows of these unlogged tables",
    Type.RESTORE_IN_PLACE: "These unlogged tables were restored without their rows",
    Type.RESTORE_TO_NEW: "These unlogged tables were restored without their rows",
}


def _tables_in_backup(
    context: ControllerContext, operation: ServiceOperation
) -> UnloggedTables | None:
    spec, result = operation.spec, operation.status.result
    if spec.restore and spec.restore.backup_ref:
        name = spec.restore.backup_ref.name
    else:
        name = result.get(ResultKey.RESTORED_BACKUP) or result[ResultKey.BACKUP_NAME]
    backup = context.store.get_backup(ObjectKey(operation.namespace, spec.service_ref.name), name)
    recorded = unlogged.tables_in_backup(backup) if backup else None
    if spec.type is Type.BACKUP:
        return recorded
    # The restored service also has tables created between the backup and the target time.
    target = result.get(ResultKey.TARGET_NAME, spec.service_ref.name)
    restored = context.store.get(ManagedService, target, operation.namespace)
    return unlogged.merge_tables(restored.status.unlogged_tables if restored else None, recorded)


def _tables_emptied_by_failover(
    context: ControllerContext, operation: ServiceOperation
) -> UnloggedTables | None:
    before = operation.status.result.get(ResultKey.PREVIOUS_PRIMARY)
    service = context.store.get(
        ManagedService, operation.spec.service_ref.name, operation.namespace
    )
    if not (before and service and service.uid == operation.spec.service_uid):
        return None
    status, running = service.status, service.status.effective_configuration
    # A major upgrade takes the tables along to the member that starts on the new data.
    carried_over = running is not None and running.data_id == operation.uid
    return None if carried_over or status.topology.primary == before else status.unlogged_tables
