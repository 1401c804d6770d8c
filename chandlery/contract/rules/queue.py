"""The operation queue: where an operation that has not started stands, checked in a fixed order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from chandlery.contract.errors import Problem
from chandlery.contract.kinds import ManagedService, ServiceOperation
from chandlery.contract.kinds.blueprint import Blueprint
from chandlery.contract.kinds.change_freeze import FreezePeriod
from chandlery.contract.kinds.common import OperationType as Type
from chandlery.contract.kinds.common import Risk
from chandlery.contract.kinds.operation import Decision
from chandlery.contract.kinds.operation import OperationPhase as Phase
from chandlery.contract.kinds.plan import PlanSpec
from chandlery.contract.names import Annotation
from chandlery.contract.reasons import Reason
from chandlery.contract.rules import operations, remedies
from chandlery.contract.rules.freezes import freeze_at, show_freeze
from chandlery.contract.rules.preconditions import state_problem
from chandlery.contract.rules.schedules import show_time
from chandlery.contract.rules.timing import Timing, timing_of, waiting_for_window

URGENT = frozenset({Type.FAILOVER})
_TOPOLOGY = {
    Type.SCALE,
    Type.RESIZE,
    Type.SWITCHOVER,
    Type.FAILOVER,
    Type.MINOR_UPGRADE,
    Type.CUSTOM,
}
_RUNS_ALONE = {Type.RESTORE_IN_PLACE, Type.MAJOR_UPGRADE, Type.HIBERNATE, Type.RESUME}
_WAITS_AS_PLANNED = {
    Reason.AWAITING_MAINTENANCE_WINDOW,
    Reason.AWAITING_SCHEDULED_TIME,
    Reason.AWAITING_CONSENT,
    Reason.CHANGE_FREEZE,
}
_PATIENCE = timedelta(minutes=15)
_PATIENCE_IN = {Phase.RUNNING: timedelta(hours=1), Phase.AWAITING_APPROVAL: timedelta(days=1)}


@dataclass(frozen=True)
class Standing:
    phase: Phase
    reason: str
    message: str
    step: str = ""
    """Of a running operation, as its blueprint names it."""
    window_opens: datetime | None = None
    """The maintenance window of an operation that has not started."""


_READY = Standing(Phase.ACCEPTED, Reason.ACCEPTED, "Ready to start.")


def conflicts(one: Type, other: Type) -> bool:
    # It only reads a backup.
    if Type.RESTORE_TO_NEW in (one, other):
        return False
    return one is other or {one, other} <= _TOPOLOGY or bool({one, other} & _RUNS_ALONE)


def queued_behind(
    type_: Type, service: ManagedService, others: Sequence[ServiceOperation]
) -> ServiceOperation | None:
    """Returns the operation under way on the service that one of this type must wait for."""
    # What a remedy would wait for cannot finish before the member is back.
    if type_ in remedies.REMEDIES and remedies.failure_of(service):
        return None
    under_way = (other for other in others if other.status.phase in (Phase.ACCEPTED, Phase.RUNNING))
    return next((other for other in under_way if conflicts(type_, other.spec.type)), None)


def stuck_at(operation: ServiceOperation) -> datetime | None:
    """When somebody should look at it, if it has not moved on by then."""
    status = operation.status
    if operation.finished or status.reason in _WAITS_AS_PLANNED:
        return None
    unhurried = operation.started or (
        operation.awaits_decision and operation.spec.type not in URGENT
    )
    patience = (
        _PATIENCE_IN.get(status.phase, _PATIENCE) if unhurried and status.phase else _PATIENCE
    )
    return (status.phase_since or operation.created_at) + patience


def identity_problem(operation: ServiceOperation, service: ManagedService | None) -> Problem | None:
    name = operation.spec.service_ref.name
    if service is None:
        return Problem(Reason.SERVICE_NOT_FOUND, f"This project has no service named {name}.")
    if service.uid != operation.spec.service_uid:
        message = f"The service named {name} has another UID than this operation names."
        return Problem(Reason.SERVICE_IDENTITY_CHANGED, message)
    return None


def standing(
    operation: ServiceOperation,
    service: ManagedService | None,
    plan: PlanSpec | None,
    blueprint: Blueprint | None,
    others: Sequence[ServiceOperation],
    now: datetime,
    of_plane: Sequence[Problem] = (),
    freezes: Sequence[FreezePeriod] = (),
) -> Standing:
    """`plan` is the pinned plan, or the catalog's until there is one. `of_plane` is what
    the caller found, such as `operations.plane_problems`. `freezes` are those that would hold
    this operation."""
    if problem := identity_problem(operation, service):
        return _rejected(problem)
    assert service is not None
    others = [
        other
        for other in others
        if other.uid != operation.uid and other.spec.service_uid == service.uid
    ]
    timing = timing_of(operation, service, service.window, freezes, now)
    obstacles = _obstacles(
        operation, service, plan, blueprint, others, now, of_plane, timing, freezes
    )
    return replace(next(obstacles, _READY), window_opens=timing.window_opens)


def restore_standing(
    operation: ServiceOperation,
    plan: PlanSpec | None,
    problems: Sequence[Problem],
    others: Sequence[ServiceOperation],
    now: datetime,
) -> Standing:
    """Of a `RestoreToNew`, which its target's plan governs, whatever has become of its source."""
    timing = timing_of(operation, None, plan.maintenance if plan else None, (), now)

    def obstacles() -> Iterator[Standing]:
        yield from _cancelled(operation)
        same = operation.spec.service_uid
        yield from _key_taken(
            operation,
            [
                each
                for each in others
                if each.spec.service_uid == same and each.uid != operation.uid
            ],
        )
        yield from _denied(operation)
        yield from map(_rejected, problems)
        assert plan is not None
        yield from _unapproved(operation, plan, now, None)
        yield from _not_due(timing, now)

    return replace(next(obstacles(), _READY), window_opens=timing.window_opens)


def _obstacles(
    operation: ServiceOperation,
    service: ManagedService,
    plan: PlanSpec | None,
    blueprint: Blueprint | None,
    others: Sequence[ServiceOperation],
    now: datetime,
    of_plane: Sequence[Problem],
    timing: Timing,
    freezes: Sequence[FreezePeriod],
) -> Iterator[Standing]:
    spec, current = operation.spec, service.status.effective_configuration
    yield from _cancelled(operation)
    if service.brokered:
        yield _rejected(operations.BROKERED)
    asked_for = {each.operation for each in service.status.pending_changes}
    if operation.created_for_edit and operation.name not in asked_for:
        yield Standing(Phase.CANCELLED, Reason.CANCELLED, "The edit that asked for it was undone.")
    if plan and (problem := operations.entitlement_problem(spec.type, plan)):
        yield _rejected(problem)
    yield from _key_taken(operation, others)
    yield from _denied(operation)
    if service.deleting:
        yield Standing(Phase.REJECTED, Reason.SERVICE_DELETING, "The service is being deleted.")
    if not (plan and blueprint and current and service.provisioned):
        yield Standing(Phase.PREFLIGHT, Reason.PENDING_COMMIT, "Waiting for the service to start.")
        return
    if service.frozen:
        yield _rejected(operations.FROZEN)
    ahead = queued_behind(spec.type, service, others)
    # Before approval, so that no provider is asked about a request that could never run. While
    # another operation is changing the service, there is nothing settled to judge it against.
    problems = () if ahead else (*operations.request_problems(spec, service, blueprint), *of_plane)
    # That a family lacks the operation is the least telling cause.
    yield from map(
        _rejected, sorted(problems, key=lambda each: each.reason == Reason.OPERATION_NOT_SUPPORTED)
    )
    yield from _unapproved(operation, plan, now, ahead)
    yield from _not_due(timing, now)
    if freeze := freeze_at(freezes, now):
        message = f"Waiting for a change freeze to end: {show_freeze(freeze)}."
        yield Standing(Phase.PENDING, Reason.CHANGE_FREEZE, message)
    if ahead:
        yield _behind(ahead)
    if problem := state_problem(spec.type, service, spec.parameters):
        # What another operation has taken down will be back.
        for other in (each for each in others if each.status.phase is Phase.RUNNING):
            yield _behind(other)
        yield _rejected(problem)


def _cancelled(operation: ServiceOperation) -> Iterator[Standing]:
    if operation.cancel_requested:
        note = operation.annotation(Annotation.CANCEL_NOTE)
        message = f"A provider cancelled it: {note}" if note else "Withdrawn before it started."
        yield Standing(Phase.CANCELLED, Reason.CANCELLED, message)


def _behind(other: ServiceOperation) -> Standing:
    return Standing(
        Phase.PENDING, Reason.OPERATION_CONFLICT, f"Waiting for {other.name} to finish."
    )


def _rejected(problem: Problem) -> Standing:
    return Standing(Phase.REJECTED, problem.reason, str(problem))


def _key_taken(
    operation: ServiceOperation, others: Sequence[ServiceOperation]
) -> Iterator[Standing]:
    # The key belongs to whichever operation was given a phase first.
    if operation.status.phase is not None:
        return
    for other in others:
        holds_key = other.status.phase not in (None, Phase.FAILED, Phase.REJECTED)
        if holds_key and other.spec.idempotency_key == operation.spec.idempotency_key:
            message = f"{other.name} has already used this idempotency key."
            yield Standing(Phase.REJECTED, Reason.OPERATION_CONFLICT, message)


def _denied(operation: ServiceOperation) -> Iterator[Standing]:
    if operation.decision is Decision.REJECTED:
        note = operation.annotation(Annotation.DECISION_NOTE)
        message = f"A provider rejected it: {note}" if note else "A provider rejected it."
        yield Standing(Phase.REJECTED, Reason.APPROVAL_DENIED, message)


def approval_expires_at(operation: ServiceOperation, plan: PlanSpec) -> datetime:
    asked_again = operation.status.phase_since if operation.approval_lapsed else None
    asked = asked_again or operation.created_at
    return asked + timedelta(hours=plan.operations.approval_timeout_hours)


def outdated_approval(operation: ServiceOperation, risk_now: Risk) -> Iterator[Problem]:
    """Another operation may have turned what was approved, such as growing, into something else."""
    approved, order = operation.status.risk, list(Risk).index
    if operation.decision is Decision.APPROVED and approved and order(risk_now) > order(approved):
        message = (
            f"It was approved at {approved.lower()} risk. The service has changed since,"
            f" which makes it {risk_now.lower()}. Ask again if you still want it."
        )
        yield Problem(Reason.APPROVAL_OUTDATED, message)


def _unapproved(
    operation: ServiceOperation, plan: PlanSpec, now: datetime, ahead: ServiceOperation | None
) -> Iterator[Standing]:
    needed = operation.approval_lapsed or operations.needs_approval(operation.spec.type, plan)
    if operation.decision or not needed:
        return
    if now >= approval_expires_at(operation, plan):
        message = f"Nobody decided within {plan.operations.approval_timeout_hours} hours."
        yield Standing(Phase.REJECTED, Reason.APPROVAL_EXPIRED, message)
    if operation.approval_lapsed:
        yield Standing(Phase.AWAITING_APPROVAL, Reason.APPROVAL_LAPSED, operation.status.message)
    message = "Waiting for a provider to approve it."
    queued = f" It is queued behind {ahead.name}." if ahead else ""
    yield Standing(Phase.AWAITING_APPROVAL, Reason.APPROVAL_REQUIRED, message + queued)


def _not_due(timing: Timing, now: datetime) -> Iterator[Standing]:
    if timing.lacks_window:
        yield _rejected(operations.NO_WINDOW)
    if timing.lapsed:
        message = f"{timing.lapsed} A provider must decide again."
        yield Standing(Phase.AWAITING_APPROVAL, Reason.APPROVAL_LAPSED, message)
    if timing.starts is None:
        return
    if timing.needs_consent:
        message = f"Waiting for the project to agree to {show_time(timing.starts)}."
        yield Standing(Phase.PENDING, Reason.AWAITING_CONSENT, message)
    if timing.starts > now and timing.in_window:
        message = waiting_for_window(timing.starts)
        yield Standing(Phase.PENDING, Reason.AWAITING_MAINTENANCE_WINDOW, message)
    if timing.starts > now:
        message = f"A provider has scheduled it for {show_time(timing.starts)}."
        yield Standing(Phase.PENDING, Reason.AWAITING_SCHEDULED_TIME, message)
