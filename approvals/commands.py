from datetime import datetime

from django.utils import timezone

from chandlery.adapters.kube.repository import Changed
from chandlery.contract.errors import Refused, refusal
from chandlery.contract.kinds import ServiceOperation
from chandlery.contract.kinds.operation import Decision, ExecutionWindow
from chandlery.contract.names import Annotation
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.operations import NO_WINDOW
from chandlery.contract.rules.schedules import show_time, timestamp
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.policy import Action, authorize
from chandlery.core.audit.record import audited
from chandlery.core.mirror import store
from chandlery.core.mirror.models import Operation
from services.commands.cancel import SETTLING
from services.requests import Request, read_requests

NOTE = "note"
WHY_NOT = "Say why, so that the tenant knows what to do next."
_VERDICTS = {Decision.APPROVED: Annotation.APPROVED, Decision.REJECTED: Annotation.REJECTED}
# A new decision removes these.
_OF_A_LAPSED_APPROVAL = (
    Annotation.APPROVED,
    Annotation.DECISION_NOTE,
    Annotation.WINDOW,
    Annotation.APPROVED_WINDOW,
    Annotation.RUN_AT,
    Annotation.SCHEDULED_BY,
    Annotation.SCHEDULE_NOTE,
)


def is_own(actor: Actor, operation: ServiceOperation) -> bool:
    return operation.annotation(Annotation.REQUESTED_BY) == actor.user.subject


def decide(
    actor: Actor,
    row: Operation,
    seen_uid: str,
    decision: Decision,
    note: str = "",
    *,
    in_window: bool = False,
    expected_window: datetime | None = None,
) -> None:
    """Of two decisions at once exactly one is stored, and the other is told whose it was.

    `seen_window` is the `Request.window_to_approve` that the provider was shown, if known.
    """
    authorize(actor, Action.DECIDE, row.namespace, row.name)
    with audited(
        actor.origin, "operation.decide", row.namespace, row.name, service_uid=row.service_uid
    ) as entry:
        entry.uid = row.uid
        entry.detail |= {"decision": decision, "note": note, "inWindow": in_window}

        [request] = read_requests([row])
        if not _still_open(actor, request, seen_uid, decision, in_window):
            return
        if decision is Decision.REJECTED and not note:
            raise refusal(Reason.INVALID_INPUT, WHY_NOT, NOTE)
        annotations: dict[Annotation, str | None] = {}
        if request.operation.approval_lapsed and (lapse := request.operation.status.lapse):
            annotations = dict.fromkeys(_OF_A_LAPSED_APPROVAL)
            # Otherwise, approving the same window again would change nothing.
            annotations[Annotation.DECIDED_AGAIN] = str(lapse.count)
        annotations |= {_VERDICTS[decision]: "true", Annotation.DECIDED_BY: actor.user.subject}
        if decision is Decision.APPROVED and (
            opens := _window(request, in_window, expected_window)
        ):
            annotations[Annotation.APPROVED_WINDOW] = entry.detail["windowOpens"] = timestamp(opens)
        if note:
            annotations[Annotation.DECISION_NOTE] = note
        if in_window:
            annotations[Annotation.WINDOW] = ExecutionWindow.NEXT_PLAN_WINDOW
        changes = {"metadata": {"annotations": annotations}}
        try:
            result = actor.repository.edit(row.resource, changes, SETTLING)
        except Changed as changed:
            [request] = read_requests([store.stored(Operation, changed.current)])
            if _still_open(actor, request, seen_uid, decision, in_window):
                raise
            return
        store.write_through(entry.record_write(result))


def _window(request: Request, in_window: bool, seen: datetime | None) -> datetime | None:
    """Returns the window that an approval is for, and refuses one that was not shown."""
    opens = request.next_window if in_window else request.timing.window_opens
    if opens and seen and seen != (shown := request.window_to_approve or opens):
        message = (
            f"The maintenance window has changed, and now opens on {show_time(shown)}."
            " Check that time, and decide again."
        )
        raise refusal(Reason.APPROVAL_LAPSED, message)
    return opens


def _still_open(
    actor: Actor, request: Request, seen_uid: str, decision: Decision, in_window: bool
) -> bool:
    """False if this very decision is stored already, as when a form is sent twice."""
    operation = request.operation
    if operation.uid != seen_uid:
        raise refusal(
            Reason.OPERATION_CONFLICT, "Another request has taken this one's name. Read it afresh."
        )
    if is_own(actor, operation):
        raise refusal(
            Reason.OWN_REQUEST, "Nobody decides their own request. Another provider must."
        )
    if operation.decision:
        stored = (operation.decision, request.deferred, operation.annotation(Annotation.DECIDED_BY))
        if stored == (decision, in_window, actor.user.subject):
            return False
        raise refusal(
            Reason.ALREADY_DECIDED, f"{request.decider} has already {operation.decision} it."
        )
    if operation.cancel_requested:
        raise refusal(Reason.CANCELLED, f"This request has been withdrawn by {request.canceller}.")
    if not operation.awaits_decision:
        raise refusal(
            Reason.OPERATION_CONFLICT,
            f"It is not waiting for a decision. {operation.status.message}",
        )
    if request.expires_at and request.expires_at <= timezone.now():
        raise refusal(
            Reason.APPROVAL_EXPIRED, "This request has expired. The tenant can ask again."
        )
    if in_window and request.next_window is None:
        raise Refused(NO_WINDOW)
    return True
