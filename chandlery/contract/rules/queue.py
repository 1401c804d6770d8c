"""The operation queue: ordered checks decide the state of an operation that has not started."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from chandlery.contract.errors import Problem
from chandlery.contract.kinds import ManagedService, ServiceOperation
from chandlery.contract.kinds.blueprint import Blueprint
from chandlery.contract.kinds.change_freeze import ChangeFreezePeriod
from chandlery.contract.kinds.common import OperationType as Type
from chandlery.contract.kinds.common import Risk
from chandlery.contract.kinds.operation import Decision
from chandlery.contract.kinds.operation import OperationPhase as Phase
from chandlery.contract.kinds.plan import PlanSpec
from chandlery.contract.names import Annotation
from chandlery.contract.reasons import Reason
from chandlery.contract.rules import operations, remedies
from chandlery.contract.rules.freezes import format_freeze, freeze_at
from chandlery.contract.rules.operation_validation import OperationResources, validate_operation
from chandlery.contract.rules.schedules import format_time
from chandlery.contract.rules.timing import OperationTiming, compute_timing, window_wait_message

URGENT_OPERATIONS = frozenset({Type.FAILOVER})
_TOPOLOGY_OPERATIONS = {
    Type.SCALE,
    Type.RESIZE,
    Type.SWITCHOVER,
    Type.FAILOVER,
    Type.MINOR_UPGRADE,
    Type.CUSTOM,
}
_EXCLUSIVE_OPERATIONS = {Type.RESTORE_IN_PLACE, Type.MAJOR_UPGRADE, Type.HIBERNATE, Type.RESUME}
_PLANNED_WAIT_REASONS = {
    Reason.AWAITING_MAINTENANCE_WINDOW,
    Reason.AWAITING_SCHEDULED_TIME,
    Reason.AWAITING_CONSENT,
    Reason.CHANGE_FREEZE,
}
_STUCK_AFTER = timedelta(minutes=15)
_STUCK_AFTER_BY_PHASE = {
    Phase.RUNNING: timedelta(hours=1),
    Phase.AWAITING_APPROVAL: timedelta(days=1),
}


@dataclass(frozen=True)
class OperationState:
    phase: Phase
    reason: str
    message: str
    step: str = ""
    """The current step of a running operation, as its blueprint names it."""
    window_opens: datetime | None = None
    """The maintenance window of an operation that has not started."""


_READY = OperationState(Phase.ACCEPTED, Reason.ACCEPTED, "Ready to start.")
_WAITING_FOR_SERVICE = OperationState(
    Phase.PREFLIGHT, Reason.PENDING_COMMIT, "Waiting for the service to start."
)
_NO_RESOURCES = OperationResources()


def conflicts(one: Type, other: Type) -> bool:
    # RestoreToNew only reads a backup.
    if Type.RESTORE_TO_NEW in (one, other):
        return False
    return (
        one is other
        or {one, other} <= _TOPOLOGY_OPERATIONS
        or bool({one, other} & _EXCLUSIVE_OPERATIONS)
    )


def blocking_operation(
    type_: Type, service: ManagedService, others: Sequence[ServiceOperation]
) -> ServiceOperation | None:
    """Returns the operation under way on the service that one of this type must wait for."""
    # A remedy must not wait, since other operations cannot finish until the member is back.
    if type_ in remedies.REMEDY_OPERATIONS and remedies.member_failure(service):
        return None
    under_way = (other for other in others if other.status.phase in (Phase.ACCEPTED, Phase.RUNNING))
    return next((other for other in under_way if conflicts(type_, other.spec.type)), None)


def stuck_at(operation: ServiceOperation) -> datetime | None:
    """Returns when somebody should look at an operation, if it has not moved on by then."""
    status = operation.status
    if operation.finished or status.reason in _PLANNED_WAIT_REASONS:
        return None
    unhurried = operation.started or (
        operation.awaits_decision and operation.spec.type not in URGENT_OPERATIONS
    )
    timeout = _STUCK_AFTER
    if unhurried and status.phase:
        timeout = _STUCK_AFTER_BY_PHASE.get(status.phase, timeout)
    return (status.phase_since or operation.created_at) + timeout


def evaluate_operation(
    operation: ServiceOperation,
    service: ManagedService | None,
    plan: PlanSpec | None,
    blueprint: Blueprint | None,
    others: Sequence[ServiceOperation],
    now: datetime,
    resources: OperationResources = _NO_RESOURCES,
    freezes: Sequence[ChangeFreezePeriod] = (),
    risk: Risk | None = None,
) -> OperationState:
    """Returns the state of an operation that has not started: the first check that it fails.

    `freezes` are those that would hold this operation, and `risk` is what it would risk now.
    """
    spec = operation.spec
    if problem := operations.identity_problem(spec.service_ref.name, spec.service_uid, service):
        return _rejected_state(problem)
    assert service is not None
    others = _others_on_same_service(operation, others)
    problems = validate_operation(spec, service, plan, blueprint, resources, now)
    timing = compute_timing(operation, service, service.window, freezes, now)

    def obstacles() -> Iterator[OperationState]:
        yield from _check_cancellation(operation)
        yield from _check_edit_undone(operation, service)
        if problems.entitlement:
            yield _rejected_state(problems.entitlement)
        yield from _check_idempotency_key(operation, others)
        yield from _check_denial(operation)
        if problems.lifecycle:
            starting = not (service.deleting or (blueprint and service.provisioned))
            yield _WAITING_FOR_SERVICE if starting else _rejected_state(problems.lifecycle)
        assert plan is not None
        ahead = blocking_operation(spec.type, service, others)
        # Before approval, so that no provider is asked about a request that could never run. While
        # another operation is changing the service, there is nothing stable to check it against.
        if not ahead:
            rejections = [
                *problems.request,
                *(outdated_approval_problems(operation, risk) if risk else ()),
            ]
            # That a family lacks the operation is the least informative cause.
            rejections.sort(key=lambda problem: problem.reason == Reason.OPERATION_NOT_SUPPORTED)
            yield from map(_rejected_state, rejections)
        yield from _check_approval(operation, plan, now, ahead)
        yield from _check_timing(timing, now)
        if freeze := freeze_at(freezes, now):
            message = f"Waiting for a change freeze to end: {format_freeze(freeze)}."
            yield OperationState(Phase.PENDING, Reason.CHANGE_FREEZE, message)
        if ahead:
            yield _queued_state(ahead)
        if problems.health:
            # An outage that another operation causes is temporary, so wait for it.
            running = [other for other in others if other.status.phase is Phase.RUNNING]
            yield _queued_state(running[0]) if running else _rejected_state(problems.health)

    return replace(next(obstacles(), _READY), window_opens=timing.window_opens)


def evaluate_restore(
    operation: ServiceOperation,
    plan: PlanSpec | None,
    problems: Sequence[Problem],
    others: Sequence[ServiceOperation],
    now: datetime,
) -> OperationState:
    """Returns the state of a `RestoreToNew`, which its target's plan governs, not its source."""
    timing = compute_timing(operation, None, plan.maintenance if plan else None, (), now)

    def obstacles() -> Iterator[OperationState]:
        yield from _check_cancellation(operation)
        yield from _check_idempotency_key(operation, _others_on_same_service(operation, others))
        yield from _check_denial(operation)
        yield from map(_rejected_state, problems)
        assert plan is not None
        yield from _check_approval(operation, plan, now, None)
        yield from _check_timing(timing, now)

    return replace(next(obstacles(), _READY), window_opens=timing.window_opens)


def _others_on_same_service(
    operation: ServiceOperation, others: Sequence[ServiceOperation]
) -> list[ServiceOperation]:
    uid = operation.spec.service_uid
    return [
        other for other in others if other.spec.service_uid == uid and other.uid != operation.uid
    ]


def _check_edit_undone(
    operation: ServiceOperation, service: ManagedService
) -> Iterator[OperationState]:
    pending = {change.operation for change in service.status.pending_changes}
    if operation.created_for_edit and operation.name not in pending:
        message = "The edit that asked for it was undone."
        yield OperationState(Phase.CANCELLED, Reason.CANCELLED, message)


def _check_cancellation(operation: ServiceOperation) -> Iterator[OperationState]:
    if operation.cancel_requested:
        note = operation.annotation(Annotation.CANCEL_NOTE)
        message = f"A provider cancelled it: {note}" if note else "Withdrawn before it started."
        yield OperationState(Phase.CANCELLED, Reason.CANCELLED, message)


def _queued_state(other: ServiceOperation) -> OperationState:
    message = f"Waiting for {other.name} to finish."
    return OperationState(Phase.PENDING, Reason.OPERATION_CONFLICT, message)


def _rejected_state(problem: Problem) -> OperationState:
    return OperationState(Phase.REJECTED, problem.reason, str(problem))


def _check_idempotency_key(
    operation: ServiceOperation, others: Sequence[ServiceOperation]
) -> Iterator[OperationState]:
    # The key belongs to whichever operation was given a phase first.
    if operation.status.phase is not None:
        return
    for other in others:
        holds_key = other.status.phase not in (None, Phase.FAILED, Phase.REJECTED)
        if holds_key and other.spec.idempotency_key == operation.spec.idempotency_key:
            message = f"{other.name} has already used this idempotency key."
            yield OperationState(Phase.REJECTED, Reason.OPERATION_CONFLICT, message)


def _check_denial(operation: ServiceOperation) -> Iterator[OperationState]:
    if operation.decision is Decision.REJECTED:
        note = operation.annotation(Annotation.DECISION_NOTE)
        message = f"A provider rejected it: {note}" if note else "A provider rejected it."
        yield OperationState(Phase.REJECTED, Reason.APPROVAL_DENIED, message)


def approval_expires_at(operation: ServiceOperation, plan: PlanSpec) -> datetime:
    lapsed_at = operation.status.phase_since if operation.approval_lapsed else None
    since = lapsed_at or operation.created_at
    return since + timedelta(hours=plan.operations.approval_timeout_hours)


def outdated_approval_problems(operation: ServiceOperation, risk_now: Risk) -> Iterator[Problem]:
    """Yields a problem if the risk has risen since approval, as when growing became shrinking."""
    approved, order = operation.status.risk, list(Risk).index
    if operation.decision is Decision.APPROVED and approved and order(risk_now) > order(approved):
        message = (
            f"The operation was approved at {approved.lower()} risk. The service has changed since,"
            f" which makes it {risk_now.lower()}. Ask again if you still want it."
        )
        yield Problem(Reason.APPROVAL_OUTDATED, message)


def _check_approval(
    operation: ServiceOperation, plan: PlanSpec, now: datetime, ahead: ServiceOperation | None
) -> Iterator[OperationState]:
    needed = operation.approval_lapsed or operations.needs_approval(operation.spec.type, plan)
    if operation.decision or not needed:
        return
    if now >= approval_expires_at(operation, plan):
        message = f"Nobody decided within {plan.operations.approval_timeout_hours} hours."
        yield OperationState(Phase.REJECTED, Reason.APPROVAL_EXPIRED, message)
    if operation.approval_lapsed:
        yield OperationState(
            Phase.AWAITING_APPROVAL, Reason.APPROVAL_LAPSED, operation.status.message
        )
    message = "Waiting for a provider to approve it."
    queued = f" It is queued behind {ahead.name}." if ahead else ""
    yield OperationState(Phase.AWAITING_APPROVAL, Reason.APPROVAL_REQUIRED, message + queued)


def _check_timing(timing: OperationTiming, now: datetime) -> Iterator[OperationState]:
    if timing.lacks_window:
        yield _rejected_state(operations.NO_WINDOW_PROBLEM)
    if timing.lapsed:
        message = f"{timing.lapsed} A provider must decide again."
        yield OperationState(Phase.AWAITING_APPROVAL, Reason.APPROVAL_LAPSED, message)
    if timing.starts is None:
        return
    if timing.needs_consent:
        message = f"Waiting for the project to agree to {format_time(timing.starts)}."
        yield OperationState(Phase.PENDING, Reason.AWAITING_CONSENT, message)
    if timing.starts > now and timing.in_window:
        message = window_wait_message(timing.starts)
        yield OperationState(Phase.PENDING, Reason.AWAITING_MAINTENANCE_WINDOW, message)
    if timing.starts > now:
        message = f"A provider has scheduled it for {format_time(timing.starts)}."
        yield OperationState(Phase.PENDING, Reason.AWAITING_SCHEDULED_TIME, message)
