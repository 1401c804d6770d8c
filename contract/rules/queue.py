"""The operation queue: where an operation that has not started stands, checked in a fixed order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from contract.errors import Problem
from contract.kinds import ManagedService, ServiceOperation
from contract.kinds.blueprint import Blueprint
from contract.kinds.common import OperationType as Type
from contract.kinds.common import Risk, Window
from contract.kinds.operation import Decision
from contract.kinds.operation import OperationPhase as Phase
from contract.kinds.plan import PlanSpec
from contract.names import Annotation
from contract.reasons import Reason
from contract.rules import operations, remedies
from contract.rules.preconditions import state_problem
from contract.rules.schedules import window_opens_at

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
_PATIENCE = timedelta(minutes=15)
_PATIENCE_IN = {Phase.RUNNING: timedelta(hours=1), Phase.AWAITING_APPROVAL: timedelta(days=1)}


@dataclass(frozen=True)
class Standing:
    phase: Phase
    reason: str
    message: str
    step: str = ""
    """Of a running operation, as its blueprint names it."""


_READY = Standing(Phase.ACCEPTED, Reason.ACCEPTED, "Ready to start.")
_WITHDRAWN = Standing(Phase.CANCELLED, Reason.CANCELLED, "Withdrawn before it started.")


def conflicts(one: Type, other: Type) -> bool:
    # It only reads a backup.
    if Type.RESTORE_TO_NEW in (one, other):
        return False
    return one is other or {one, other} <= _TOPOLOGY or bool({one, other} & _RUNS_ALONE)


def edits_apply_now(service: ManagedService) -> bool:
    """Whether the operation that an edit asks for need not wait for the maintenance window."""
    return bool(service.spec.maintenance.apply_immediately) or remedies.edits_cannot_wait(service)


def stuck_at(operation: ServiceOperation) -> datetime | None:
    """When somebody should look at it, if it has not moved on by then."""
    status = operation.status
    if operation.final or status.reason == Reason.AWAITING_MAINTENANCE_WINDOW:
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
) -> Standing:
    """`plan` is the pinned plan, or the catalog's until there is one. `of_plane` is what
    the caller found, such as `operations.plane_problems`."""
    if problem := identity_problem(operation, service):
        return _rejected(problem)
    assert service is not None
    others = [
        other
        for other in others
        if other.uid != operation.uid and other.spec.service_uid == service.uid
    ]
    obstacles = _obstacles(operation, service, plan, blueprint, others, now, of_plane)
    return next(obstacles, _READY)


def restore_standing(
    operation: ServiceOperation,
    plan: PlanSpec | None,
    problems: Sequence[Problem],
    others: Sequence[ServiceOperation],
    now: datetime,
) -> Standing:
    """Of a `RestoreToNew`, which its target's plan governs, whatever has become of its source."""

    def obstacles() -> Iterator[Standing]:
        if operation.cancel_requested:
            yield _WITHDRAWN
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
        yield from _unapproved(operation, plan, now)
        yield from _outside_window(operation, plan.maintenance, now)

    return next(obstacles(), _READY)


def _obstacles(
    operation: ServiceOperation,
    service: ManagedService,
    plan: PlanSpec | None,
    blueprint: Blueprint | None,
    others: Sequence[ServiceOperation],
    now: datetime,
    of_plane: Sequence[Problem],
) -> Iterator[Standing]:
    spec, current = operation.spec, service.status.effective_configuration
    if operation.cancel_requested:
        yield _WITHDRAWN
    if service.brokered:
        yield _rejected(operations.BROKERED)
    asked_for = {each.operation for each in service.status.pending_changes}
    if operation.from_an_edit and operation.name not in asked_for:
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
    # What a remedy would wait for cannot finish before the member is back.
    is_remedy = spec.type in remedies.REMEDIES and remedies.failure_of(service)
    for other in others:
        busy = other.status.phase in (Phase.ACCEPTED, Phase.RUNNING)
        if busy and conflicts(spec.type, other.spec.type) and not is_remedy:
            yield _behind(other)
    # Before approval, so that no provider is asked about a request that could never run.
    problems = (*operations.request_problems(spec, service, blueprint), *of_plane)
    # That a family lacks the operation is the least telling cause.
    yield from map(
        _rejected, sorted(problems, key=lambda each: each.reason == Reason.OPERATION_NOT_SUPPORTED)
    )
    yield from _unapproved(operation, plan, now)
    hurried = operation.from_an_edit and edits_apply_now(service)
    if operation.annotation(Annotation.WINDOW) or not hurried:
        yield from _outside_window(operation, service.window, now)
    if problem := state_problem(spec.type, service, spec.parameters):
        # What another operation has taken down will be back.
        for other in (each for each in others if each.status.phase is Phase.RUNNING):
            yield _behind(other)
        yield _rejected(problem)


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
    return operation.created_at + timedelta(hours=plan.operations.approval_timeout_hours)


def outdated_approval(operation: ServiceOperation, risk_now: Risk) -> Iterator[Problem]:
    """Another operation may have turned what was approved, such as growing, into something else."""
    approved, order = operation.status.risk, list(Risk).index
    if operation.decision is Decision.APPROVED and approved and order(risk_now) > order(approved):
        message = (
            f"It was approved at {approved.lower()} risk. The service has changed since,"
            f" which makes it {risk_now.lower()}. Ask again if you still want it."
        )
        yield Problem(Reason.APPROVAL_OUTDATED, message)


def _unapproved(operation: ServiceOperation, plan: PlanSpec, now: datetime) -> Iterator[Standing]:
    if operation.decision or not operations.needs_approval(operation.spec.type, plan):
        return
    if now >= approval_expires_at(operation, plan):
        message = f"Nobody decided within {plan.operations.approval_timeout_hours} hours."
        yield Standing(Phase.REJECTED, Reason.APPROVAL_EXPIRED, message)
    message = "Waiting for a provider to approve it."
    yield Standing(Phase.AWAITING_APPROVAL, Reason.APPROVAL_REQUIRED, message)


def _outside_window(
    operation: ServiceOperation, window: Window | None, now: datetime
) -> Iterator[Standing]:
    if not operation.waits_for_window:
        return
    if window is None:
        yield _rejected(operations.NO_WINDOW)
    elif (opens := window_opens_at(window, now)) > now:
        message = f"Waiting for the maintenance window on {opens:%a %d %b at %H:%M} UTC."
        yield Standing(Phase.PENDING, Reason.AWAITING_MAINTENANCE_WINDOW, message)
