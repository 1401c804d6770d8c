"""The command that approves or rejects a request."""

from collections.abc import Callable, Mapping
from datetime import datetime
from functools import partial

from django.utils import timezone

from chandlery.adapters.kube.repository import StaleObjectError
from chandlery.contract.errors import RefusedError, refusal
from chandlery.contract.kinds import ServiceOperation
from chandlery.contract.kinds.operation import Decision, ExecutionWindow
from chandlery.contract.names import Annotation
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.operations import NO_WINDOW_PROBLEM
from chandlery.contract.rules.schedules import format_time, format_timestamp
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.policy import Action
from chandlery.core.audit.record import AuditEntry
from chandlery.core.mirror import store
from chandlery.core.mirror.models import Operation
from services.commands.auditing import authorize_and_audit_operation
from services.commands.cancel import DECISION_GUARD_ANNOTATIONS
from services.operation_info import OperationInfo, describe_operations

NOTE_FIELD = "note"
NOTE_REQUIRED_MESSAGE = "Say why, so that the tenant knows what to do next."
_DECISION_ANNOTATIONS = {
    Decision.APPROVED: Annotation.APPROVED,
    Decision.REJECTED: Annotation.REJECTED,
}
# A new decision removes these.
_LAPSED_APPROVAL_ANNOTATIONS = (
    Annotation.APPROVED,
    Annotation.DECISION_NOTE,
    Annotation.WINDOW,
    Annotation.APPROVED_WINDOW,
    Annotation.RUN_AT,
    Annotation.SCHEDULED_BY,
    Annotation.SCHEDULE_NOTE,
)


def is_own_request(actor: Actor, operation: ServiceOperation) -> bool:
    return operation.annotation(Annotation.REQUESTED_BY) == actor.user.subject


def decide_operation(
    actor: Actor,
    row: Operation,
    seen_uid: str,
    decision: Decision,
    note: str = "",
    *,
    in_window: bool = False,
    expected_window: datetime | None = None,
) -> None:
    """Records a decision. Of two concurrent ones, one is stored and the other is refused.

    `expected_window` is the `OperationInfo.window_to_approve` that the provider was shown.
    """
    with authorize_and_audit_operation(actor, row, "operation.decide", Action.DECIDE) as entry:
        entry.detail |= {"decision": decision, "note": note, "inWindow": in_window}

        [request] = describe_operations([row])
        still_needed = partial(_check_decision_needed, actor, seen_uid, decision, in_window)
        if not still_needed(request):
            return
        if decision is Decision.REJECTED and not note:
            raise refusal(Reason.INVALID_INPUT, NOTE_REQUIRED_MESSAGE, NOTE_FIELD)
        annotations: dict[Annotation, str | None] = {}
        if request.operation.approval_lapsed and (lapse := request.operation.status.lapse):
            annotations = dict.fromkeys(_LAPSED_APPROVAL_ANNOTATIONS)
            # Otherwise, approving the same window again would change nothing.
            annotations[Annotation.DECIDED_AGAIN] = str(lapse.count)
        annotations[_DECISION_ANNOTATIONS[decision]] = "true"
        annotations[Annotation.DECIDED_BY] = actor.user.subject
        if decision is Decision.APPROVED and (
            opens := _resolve_approved_window(request, in_window, expected_window)
        ):
            timestamp = format_timestamp(opens)
            annotations[Annotation.APPROVED_WINDOW] = entry.detail["windowOpens"] = timestamp
        if note:
            annotations[Annotation.DECISION_NOTE] = note
        if in_window:
            annotations[Annotation.WINDOW] = ExecutionWindow.NEXT_PLAN_WINDOW
        annotate_operation(actor, entry, row, annotations, still_needed)


def annotate_operation(
    actor: Actor,
    entry: AuditEntry,
    row: Operation,
    annotations: Mapping[Annotation, str | None],
    still_needed: Callable[[OperationInfo], bool],
) -> ServiceOperation:
    """Annotates with optimistic locking. After a conflict, `still_needed` checks again."""
    changes = {"metadata": {"annotations": annotations}}
    try:
        result = actor.repository.edit(row.resource, changes, DECISION_GUARD_ANNOTATIONS)
    except StaleObjectError as changed:
        current = store.upsert_one(Operation, changed.current)
        if still_needed(describe_operations([current])[0]):
            raise
        return current.resource
    store.write_through(entry.record_write(result))
    return ServiceOperation.parse(result.manifest)


def _resolve_approved_window(
    request: OperationInfo, in_window: bool, expected: datetime | None
) -> datetime | None:
    """Returns the window that an approval is for, and refuses one that was not shown."""
    opens = request.next_window if in_window else request.timing.window_opens
    if opens and expected and expected != (shown := request.window_to_approve or opens):
        message = (
            f"The maintenance window has changed, and now opens on {format_time(shown)}."
            " Check that time, and decide again."
        )
        raise refusal(Reason.APPROVAL_LAPSED, message)
    return opens


def _check_decision_needed(
    actor: Actor, seen_uid: str, decision: Decision, in_window: bool, request: OperationInfo
) -> bool:
    """Validates a decision. Returns False if it is stored already, as after a double submit."""
    operation = request.operation
    if operation.uid != seen_uid:
        message = "Another request has taken this one's name. Reload it."
        raise refusal(Reason.OPERATION_CONFLICT, message)
    if is_own_request(actor, operation):
        message = "Nobody decides their own request. Another provider must."
        raise refusal(Reason.OWN_REQUEST, message)
    if operation.decision:
        decided_by = operation.annotation(Annotation.DECIDED_BY)
        stored = operation.decision, operation.deferred_to_window, decided_by
        if stored == (decision, in_window, actor.user.subject):
            return False
        message = f"{request.decider} has already {operation.decision} it."
        raise refusal(Reason.ALREADY_DECIDED, message)
    if operation.cancel_requested:
        raise refusal(Reason.CANCELLED, f"This request has been withdrawn by {request.canceller}.")
    if not operation.awaits_decision:
        message = f"This request is not waiting for a decision. {operation.status.message}"
        raise refusal(Reason.OPERATION_CONFLICT, message)
    if request.expires_at and request.expires_at <= timezone.now():
        message = "This request has expired. The tenant can ask again."
        raise refusal(Reason.APPROVAL_EXPIRED, message)
    if in_window and request.next_window is None:
        raise RefusedError(NO_WINDOW_PROBLEM)
    return True
