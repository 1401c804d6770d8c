"""The command that withdraws an operation before it starts."""

from chandlery.adapters.kube.repository import StaleObjectError
from chandlery.contract.errors import refusal
from chandlery.contract.kinds import ServiceOperation
from chandlery.contract.kinds.operation import SCHEDULE_ANNOTATIONS
from chandlery.contract.names import Annotation
from chandlery.contract.reasons import Reason
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.policy import Action, allowed_actions
from chandlery.core.mirror import store
from chandlery.core.mirror.models import Operation
from services.commands.auditing import authorize_and_audit_operation
from services.operation_info import describe_operations

# Optimistic locking: deciding, rescheduling and withdrawing fail if one of these has changed.
DECISION_GUARD_ANNOTATIONS = (*SCHEDULE_ANNOTATIONS, Annotation.REJECTED, Annotation.CANCEL)


def _has_cancel_permission(actor: Actor, operation: ServiceOperation) -> bool:
    """Whether the actor may withdraw it: a project any of its requests, a provider their own."""
    rights = allowed_actions(actor, operation.namespace)
    is_requester = operation.annotation(Annotation.REQUESTED_BY) == actor.user.subject
    for_project = Action.MANAGE in rights and not operation.created_by_controller
    return for_project or (is_requester and Action.OPERATE in rights)


def may_cancel(actor: Actor, operation: ServiceOperation) -> bool:
    too_late = operation.started or operation.finished or operation.cancel_requested
    return _has_cancel_permission(actor, operation) and not too_late


def cancel_operation(
    actor: Actor, row: Operation, expected_uid: str, expected_decision: str = ""
) -> None:
    """Withdraws a request. Refuses, naming the decider, if the user missed a decision."""
    with authorize_and_audit_operation(actor, row, "operation.cancel", Action.OPERATE) as entry:
        if not _check_cancellable(actor, row, expected_uid, expected_decision):
            return
        annotations = {Annotation.CANCEL: "true", Annotation.CANCELLED_BY: actor.user.subject}
        changes = {"metadata": {"annotations": annotations}}
        try:
            result = actor.repository.edit(row.resource, changes, DECISION_GUARD_ANNOTATIONS)
        except StaleObjectError as error:
            current = store.upsert_one(Operation, error.current)
            if _check_cancellable(actor, current, expected_uid, expected_decision):
                raise
            return
        store.write_through(entry.record_write(result))
        # It may have started since the mirror saw it, and then runs on.
        _refuse_if_started(ServiceOperation.parse(result.manifest))


def _check_cancellable(
    actor: Actor, row: Operation, expected_uid: str, expected_decision: str
) -> bool:
    """Raises if the request cannot be withdrawn. Returns False if it already has been."""
    operation = row.resource
    if expected_uid != row.uid or not _has_cancel_permission(actor, operation):
        raise refusal(Reason.OPERATION_CONFLICT, "This request is not yours to withdraw.")
    if operation.cancel_requested and not operation.started:
        return False
    if row.decision != expected_decision:
        [request] = describe_operations([row])
        message = f"{request.decider} {row.decision} it first, so it was not withdrawn."
        raise refusal(Reason.ALREADY_DECIDED, message)
    _refuse_if_started(operation)
    return True


def _refuse_if_started(operation: ServiceOperation) -> None:
    if operation.started or operation.finished:
        raise refusal(Reason.OPERATION_CONFLICT, "This operation has already started or ended.")
