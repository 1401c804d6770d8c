"""Moves a service's operations through the queue, and runs those that pass it."""

from contextlib import nullcontext
from datetime import timedelta

from chandlery.contract.errors import RefusedError
from chandlery.contract.kinds import (
    ManagedService,
    ManagedServicePlan,
    ServiceBackup,
    ServiceDataPlane,
    ServiceOperation,
)
from chandlery.contract.kinds.common import OperationType
from chandlery.contract.kinds.operation import FINAL_PHASES, ApprovalLapse, Checkpoint
from chandlery.contract.kinds.operation import OperationPhase as Phase
from chandlery.contract.kinds.plan import PlanSpec
from chandlery.contract.meta import utc_now
from chandlery.contract.names import is_dns_label
from chandlery.contract.reasons import Reason
from chandlery.contract.rules import queue
from chandlery.contract.rules.freezes import is_disruptive
from chandlery.contract.rules.operation_validation import STORAGE_OPERATIONS, OperationResources
from chandlery.contract.rules.operations import identity_problem
from chandlery.contract.rules.preview import build_preview, previous_values
from chandlery.contract.rules.queue import OperationState
from chandlery.contract.rules.remedies import REMEDY_OPERATIONS
from chandlery.controller import reservations
from chandlery.controller.cache import ObjectKey
from chandlery.controller.context import REQUEUE_IDLE, REQUEUE_SOON, ControllerContext
from chandlery.controller.freezes import list_freezes
from chandlery.controller.operations import restore_to_new, unlogged_tables
from chandlery.controller.operations.base import OperationContext, failed
from chandlery.controller.operations.runners import get_runner
from chandlery.controller.planes.interface import DriverError


def reconcile(context: ControllerContext, key: ObjectKey) -> float | None:
    operations = context.store.list_by_key(ServiceOperation, key)
    unfinished = [op for op in operations if not op.finished]
    if not unfinished:
        return None
    restores = [op for op in unfinished if op.spec.type is OperationType.RESTORE_TO_NEW]
    for operation in restores:
        if restore_to_new.is_on_this_plane(context, operation):
            _save_state(context, operation, restore_to_new.advance(context, operation, operations))
    _advance(context, key, [op for op in unfinished if op not in restores], operations)
    service = context.store.get_service(key)
    if service and not restores and not (service.placed and context.runs_engine_of(service)):
        return None  # Only a change to the service, or to the request, can move these.
    return REQUEUE_SOON if any(op.started for op in unfinished) else REQUEUE_IDLE


def _advance(
    context: ControllerContext,
    key: ObjectKey,
    unfinished: list[ServiceOperation],
    operations: list[ServiceOperation],
) -> None:
    service = context.store.get_service(key)
    uids = {operation.spec.service_uid for operation in unfinished}
    if is_dns_label(key.name) and any(identity_problem(key.name, uid, service) for uid in uids):
        # Each kind has its own watch, so an operation can arrive before its service does.
        service = context.store.get_live(ManagedService, key.name, key.namespace)
    if context.is_on_other_plane(service):
        return
    # Running ones first: what they finish no longer holds up the rest.
    for operation in sorted(unfinished, key=lambda op: not op.started):
        if operation.started:
            _run_step(context, operation, service)
            continue
        # The first step reserves what the operation needs, before anything else can.
        with context.placement_lock if operation.spec.type in STORAGE_OPERATIONS else nullcontext():
            _evaluate_and_start(context, operation, service, operations)
            if operation.status.phase is Phase.RUNNING:
                _run_step(context, operation, service)


def _evaluate_and_start(
    context: ControllerContext,
    operation: ServiceOperation,
    service: ManagedService | None,
    others: list[ServiceOperation],
) -> None:
    blueprint = context.driver_for(service).blueprint if service and service.placed else None
    plan = _get_plan(context, service) if service else None
    status, spec = operation.status, operation.spec
    definition = blueprint.operation(spec.key) if blueprint else None
    preview = None
    if definition and service:
        preview = build_preview(definition, spec.parameters, service, utc_now())
    disruptive = preview and service and is_disruptive(spec.type, preview.impact.risk, service)
    state = queue.evaluate_operation(
        operation,
        service,
        plan,
        blueprint,
        others,
        utc_now(),
        _load_resources(context, operation),
        list_freezes(context.store, operation.namespace) if disruptive else (),
        preview.impact.risk if preview else None,
    )
    # Once it is decided, this is the risk that the decision was given at.
    if preview and state.phase not in FINAL_PHASES and not (operation.decision and status.risk):
        status.risk = preview.impact.risk
    if state.phase is Phase.ACCEPTED:
        status.accepted_at = status.accepted_at or utc_now()
    _save_state(context, operation, state)
    if state.phase is not Phase.ACCEPTED:
        return
    assert service is not None
    assert definition is not None
    _supersede(context, operation, service, others)
    before = service.status.effective_configuration
    assert before is not None
    status.started_at = utc_now()
    status.deadline = status.started_at + timedelta(minutes=definition.deadline_minutes)
    initial = get_runner(spec.type, service).begin(OperationContext(context, operation, service))
    status.result = (
        previous_values(definition, before) | unlogged_tables.initial_result(service) | initial
    )
    # Saved before the first step, with optimistic locking, so that no cancellation is lost.
    _save_state(context, operation, OperationState(Phase.RUNNING, Reason.RUNNING, "Starting."))


def _supersede(
    context: ControllerContext,
    operation: ServiceOperation,
    service: ManagedService,
    others: list[ServiceOperation],
) -> None:
    """Ends running remedies of the same type, whose rollback would undo this one's values."""
    for other in others:
        same_type = other.spec.type is operation.spec.type and other.spec.type in REMEDY_OPERATIONS
        if same_type and other.started and not other.finished:
            run = OperationContext(context, other, service)
            get_runner(other.spec.type, service).roll_back(run)
            message = f"{operation.name} took its place. Last seen: {other.status.message}"
            _save_state(context, other, failed(Reason.SUPERSEDED, message))


def _load_resources(context: ControllerContext, operation: ServiceOperation) -> OperationResources:
    store, spec = context.store, operation.spec
    if spec.type in STORAGE_OPERATIONS:
        plane = context.plane.name
        reserved = reservations.reserved_storage_by_class(
            plane, reservations.list_reservations(store)
        )
        return OperationResources(store.get(ServiceDataPlane, plane), reserved)
    key = ObjectKey(operation.namespace, spec.service_ref.name)
    restores = spec.type is OperationType.RESTORE_IN_PLACE
    return OperationResources(backups=store.list_by_key(ServiceBackup, key) if restores else ())


def _get_plan(context: ControllerContext, service: ManagedService) -> PlanSpec | None:
    if service.status.pins:
        return service.status.pins.plan
    plan = context.store.get(ManagedServicePlan, service.spec.plan_ref.name)
    return plan.spec if plan else None


def _run_step(
    context: ControllerContext, operation: ServiceOperation, service: ManagedService | None
) -> None:
    if service is None or service.deleting or service.uid != operation.spec.service_uid:
        state = failed(Reason.SERVICE_DELETING, "The service was deleted first.")
        _save_state(context, operation, state)
        return
    runner = get_runner(operation.spec.type, service)
    run = OperationContext(context, operation, service)
    status, deadline = operation.status, operation.status.deadline
    message = f"The operation did not finish in time. Last seen: {status.message}"
    timed_out = failed(Reason.DEADLINE_EXCEEDED, message)
    try:
        # The deadline comes first, so that a step that keeps failing still comes to an end.
        state = timed_out if deadline and utc_now() > deadline else runner.step(run)
    except (DriverError, RefusedError) as error:
        state = failed(Reason(error.reason), str(error))
    if state.phase is Phase.FAILED and not runner.roll_back(run):
        return
    _save_state(context, operation, state)


def _save_state(
    context: ControllerContext, operation: ServiceOperation, state: OperationState
) -> None:
    status = operation.status
    if operation.started and state.phase in FINAL_PHASES:
        state = unlogged_tables.add_to_result(context, operation, state)
    if not operation.started:
        _record_timing(operation, state)
    if state.phase is not status.phase:
        status.phase_since = utc_now()
    status.phase, status.reason, status.message = state.phase, state.reason, state.message
    if state.step and all(checkpoint.name != state.step for checkpoint in status.checkpoints):
        status.checkpoints.append(Checkpoint(name=state.step, at=utc_now()))
    if state.phase in FINAL_PHASES:
        status.completed_at = utc_now()
    context.store.save_status(operation, status)


def _record_timing(operation: ServiceOperation, state: OperationState) -> None:
    """Records the window that an approval is given for, and whether the approval has lapsed."""
    status = operation.status
    status.window_opens_at = state.window_opens
    if operation.approval_lapsed:
        return
    if state.reason == Reason.APPROVAL_LAPSED:
        count = status.lapse.count + 1 if status.lapse else 1
        status.lapse = ApprovalLapse(count=count, schedule=operation.schedule_digest)
        status.phase_since = utc_now()
    elif status.lapse:
        status.lapse.schedule = ""
