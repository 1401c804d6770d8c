"""Runs `RestoreToNew`: creates a service, and follows its reconciler's restore of the data."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

from chandlery.adapters.kube.errors import AlreadyExistsError
from chandlery.contract.errors import Problem, RefusedError, refuse_if_any
from chandlery.contract.kinds import ManagedService, ServiceBackup, ServiceOperation
from chandlery.contract.kinds.blueprint import OperationStep
from chandlery.contract.kinds.operation import OperationPhase as Phase
from chandlery.contract.kinds.service_status import ServiceCondition, ServicePhase
from chandlery.contract.meta import Metadata, utc_now
from chandlery.contract.names import Annotation
from chandlery.contract.reasons import Reason
from chandlery.contract.rules import queue, restores
from chandlery.contract.rules.deletion import awaits_restored_data
from chandlery.contract.rules.placement import admit
from chandlery.contract.rules.queue import OperationState
from chandlery.controller.cache import ObjectKey
from chandlery.controller.catalog_snapshot import load_catalog
from chandlery.controller.context import ControllerContext
from chandlery.controller.operations.base import ResultKey, failed, running, succeeded
from chandlery.controller.reconcilers import restore
from chandlery.controller.reconcilers.placement import load_reservation_totals


def _list_backups(context: ControllerContext, operation: ServiceOperation) -> list[ServiceBackup]:
    return context.store.list_by_key(
        ServiceBackup, ObjectKey(operation.namespace, operation.spec.service_ref.name)
    )


def is_on_this_plane(context: ControllerContext, operation: ServiceOperation) -> bool:
    """Returns whether this data plane holds the backups, and so must run the restore."""
    specs = (backup.spec for backup in _list_backups(context, operation))
    uid = operation.spec.service_uid
    return all(spec.data_plane == context.plane.name for spec in specs if spec.service_uid == uid)


def _validate_restore(
    context: ControllerContext, operation: ServiceOperation
) -> restores.PlannedRestore:
    catalog, namespace = load_catalog(context), operation.namespace
    planned = restores.validate_restore_to_new(
        operation.spec, _list_backups(context, operation), catalog, utc_now()
    )
    existing = context.store.get(ManagedService, planned.name, namespace)
    refuse_if_any(restores.target_problems(planned, existing, catalog))
    admit(planned.spec, namespace, catalog, load_reservation_totals(context, namespace))
    return planned


def advance(
    context: ControllerContext, operation: ServiceOperation, others: Sequence[ServiceOperation]
) -> OperationState:
    """Takes the operation's next step. Updates its status, which the caller saves."""
    if operation.started:
        return _track_target(context, operation)
    problems: Sequence[Problem] = ()
    try:
        planned = _validate_restore(context, operation)
    except RefusedError as refused:
        planned, problems = None, refused.problems
    state = queue.evaluate_restore(
        operation, planned.plan if planned else None, problems, others, utc_now()
    )
    blueprint = load_catalog(context).blueprint(planned.plan.class_ref.name) if planned else None
    definition = blueprint.operation(operation.spec.type) if blueprint else None
    if planned is None or state.phase in (Phase.REJECTED, Phase.CANCELLED):
        return state
    if definition is None:
        return OperationState(
            Phase.REJECTED, Reason.OPERATION_NOT_SUPPORTED, "This class cannot restore."
        )
    status = operation.status
    status.risk = definition.impact.risk
    if state.phase is not Phase.ACCEPTED:
        return state
    status.accepted_at = status.started_at = utc_now()
    status.deadline = status.started_at + timedelta(minutes=definition.deadline_minutes)
    status.result = {
        ResultKey.TARGET_NAME: planned.name,
        ResultKey.RESTORED_TO: str(planned.point),
        ResultKey.TARGET_DELETION_POLICY: planned.spec.deletion_policy,
    }
    return running("Creating the new service.", OperationStep.RESTORE)


def _track_target(context: ControllerContext, operation: ServiceOperation) -> OperationState:
    status = operation.status
    name = status.result[ResultKey.TARGET_NAME]
    target = context.store.get(ManagedService, name, operation.namespace)
    if target is None and ResultKey.TARGET_UID not in status.result:
        return _create_target(context, operation)
    if (
        target is None
        or target.deleting
        or target.annotation(Annotation.REQUEST_KEY) != operation.uid
    ):
        return failed(Reason.SERVICE_DELETING, f"{name} was deleted first, or is another service.")
    status.result[ResultKey.TARGET_UID] = target.uid
    ready = target.status.condition(ServiceCondition.READY)
    if ready and (target.status.phase is ServicePhase.REJECTED or restore.has_failed(target)):
        message = f"{ready.message} {name} holds no data, and can be deleted."
        return OperationState(Phase.REJECTED, ready.reason, message)
    if target.provisioned:
        return succeeded(
            f"{name} is ready, with the data as of {status.result[ResultKey.RESTORED_TO]}."
        )
    if status.deadline and utc_now() > status.deadline:
        message = f"The restore did not finish in time. {target.status_message}"
        return failed(Reason.DEADLINE_EXCEEDED, message)
    has_data = target.placed and not awaits_restored_data(target)
    step = OperationStep.START if has_data else OperationStep.RESTORE
    return running(target.status_message, step)


def _create_target(context: ControllerContext, operation: ServiceOperation) -> OperationState:
    try:
        planned = _validate_restore(context, operation)
    except RefusedError as refused:
        return OperationState(Phase.REJECTED, refused.reason, str(refused))
    metadata = Metadata(
        name=planned.name,
        namespace=operation.namespace,
        annotations={Annotation.REQUEST_KEY: operation.uid},
    )
    with suppress(AlreadyExistsError):
        context.store.create(ManagedService(metadata=metadata, spec=planned.spec))
        context.notify_changed(ManagedService.API, ObjectKey(operation.namespace, planned.name))
    return running("Creating the new service.", OperationStep.RESTORE)
