"""`RestoreToNew` makes a service and follows it. That service's reconciler restores the data."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta

from chandlery.adapters.kube.errors import AlreadyExists
from chandlery.contract.errors import Problem, Refused, refuse_if_any
from chandlery.contract.kinds import ManagedService, ServiceBackup, ServiceOperation
from chandlery.contract.kinds.operation import OperationPhase as Phase
from chandlery.contract.kinds.service_status import ServiceCondition, ServicePhase
from chandlery.contract.meta import Metadata, utc_now
from chandlery.contract.names import Annotation
from chandlery.contract.reasons import Reason
from chandlery.contract.rules import queue, restores
from chandlery.contract.rules.deletion import awaits_restored_data
from chandlery.contract.rules.placement import admit
from chandlery.contract.rules.queue import Standing
from chandlery.controller.cache import Key
from chandlery.controller.context import Context
from chandlery.controller.operations.steps import Step
from chandlery.controller.operations.turn import failed, running, succeeded
from chandlery.controller.reconcilers import restore
from chandlery.controller.reconcilers.catalog import snapshot
from chandlery.controller.reconcilers.placement import bookings_of

_NAME, _UID, _POINT = "targetName", "targetUID", "restoredTo"


def _backups(context: Context, operation: ServiceOperation) -> list[ServiceBackup]:
    return context.store.list_by_key(
        ServiceBackup, Key(operation.namespace, operation.spec.service_ref.name)
    )


def is_ours(context: Context, operation: ServiceOperation) -> bool:
    """A backup is restored on the data plane that holds it."""
    theirs = (
        each
        for each in _backups(context, operation)
        if each.spec.service_uid == operation.spec.service_uid
    )
    return all(each.spec.data_plane == context.plane.name for each in theirs)


def _judged(context: Context, operation: ServiceOperation) -> restores.NewFromBackup:
    catalog, namespace = snapshot(context), operation.namespace
    new = restores.to_new(operation.spec, _backups(context, operation), catalog, utc_now())
    namesake = context.store.get(ManagedService, new.name, namespace)
    refuse_if_any(restores.target_problems(new, namesake, catalog))
    admit(new.spec, namespace, catalog, bookings_of(context, namespace))
    return new


def standing(
    context: Context, operation: ServiceOperation, others: Sequence[ServiceOperation]
) -> Standing:
    """Its status is filled in, but not saved."""
    if operation.started:
        return _follow(context, operation)
    problems: Sequence[Problem] = ()
    try:
        new = _judged(context, operation)
    except Refused as refused:
        new, problems = None, refused.problems
    found = queue.restore_standing(
        operation, new.plan if new else None, problems, others, utc_now()
    )
    blueprint = snapshot(context).blueprint(new.plan.class_ref.name) if new else None
    offered = blueprint.operation(operation.spec.type) if blueprint else None
    if new is None or found.phase in (Phase.REJECTED, Phase.CANCELLED):
        return found
    if offered is None:
        return Standing(
            Phase.REJECTED, Reason.OPERATION_NOT_SUPPORTED, "This class cannot restore."
        )
    status = operation.status
    status.risk = offered.impact.risk
    if found.phase is not Phase.ACCEPTED:
        return found
    status.accepted_at = status.started_at = utc_now()
    status.deadline = status.started_at + timedelta(minutes=offered.deadline_minutes)
    status.result = {
        _NAME: new.name,
        _POINT: str(new.point),
        "targetDeletionPolicy": new.spec.deletion_policy,
    }
    return running("Creating the new service.", Step.RESTORE)


def _follow(context: Context, operation: ServiceOperation) -> Standing:
    status = operation.status
    name = status.result[_NAME]
    target = context.store.get(ManagedService, name, operation.namespace)
    if target is None and _UID not in status.result:
        return _create(context, operation)
    if (
        target is None
        or target.deleting
        or target.annotation(Annotation.REQUEST_KEY) != operation.uid
    ):
        return failed(Reason.SERVICE_DELETING, f"{name} was deleted first, or is another service.")
    status.result[_UID] = target.uid
    ready = target.status.condition(ServiceCondition.READY)
    if ready and (target.status.phase is ServicePhase.REJECTED or restore.has_failed(target)):
        return Standing(
            Phase.REJECTED,
            ready.reason,
            f"{ready.message} {name} holds no data, and can be deleted.",
        )
    if target.provisioned:
        return succeeded(f"{name} is ready, with the data as of {status.result[_POINT]}.")
    if status.deadline and utc_now() > status.deadline:
        return failed(
            Reason.DEADLINE_EXCEEDED, f"It did not finish in time. {target.status_message}"
        )
    return running(
        target.status_message,
        Step.START if target.placed and not awaits_restored_data(target) else Step.RESTORE,
    )


def _create(context: Context, operation: ServiceOperation) -> Standing:
    try:
        new = _judged(context, operation)
    except Refused as refused:
        return Standing(Phase.REJECTED, refused.reason, str(refused))
    metadata = Metadata(
        name=new.name,
        namespace=operation.namespace,
        annotations={Annotation.REQUEST_KEY: operation.uid},
    )
    with suppress(AlreadyExists):
        context.store.create(ManagedService(metadata=metadata, spec=new.spec))
        context.notify_changed(ManagedService.API, Key(operation.namespace, new.name))
    return running("Creating the new service.", Step.RESTORE)
