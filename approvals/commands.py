from accounts.actor import Actor
from accounts.policy import Action, authorize
from accounts.queries import name_of
from adapters.kube.repository import Changed
from audit.record import audited
from contract.errors import refusal
from contract.kinds import ServiceOperation
from contract.kinds.operation import Decision
from contract.names import Annotation
from contract.reasons import Reason
from mirror import store
from mirror.models import Operation

NOTE = "note"
_VERDICTS = {Decision.APPROVED: Annotation.APPROVED, Decision.REJECTED: Annotation.REJECTED}


def is_own(actor: Actor, operation: ServiceOperation) -> bool:
    return operation.annotation(Annotation.REQUESTED_BY) == actor.user.subject


def decide(actor: Actor, row: Operation, seen_uid: str, decision: Decision, note: str = "") -> None:
    """Of two decisions at once exactly one is stored, and the other is told whose it was."""
    authorize(actor, Action.DECIDE, row.namespace, row.name)
    with audited(actor.origin, "operation.decide", row.namespace, row.name) as entry:
        entry.uid, entry.detail = row.uid, {"decision": decision, "note": note}
        if not _still_open(actor, row.resource, seen_uid, decision):
            return
        if decision is Decision.REJECTED and not note:
            raise refusal(
                Reason.INVALID_INPUT, "Say why, so that the tenant knows what to do next.", NOTE
            )
        annotations = {_VERDICTS[decision]: "true", Annotation.DECIDED_BY: actor.user.subject}
        if note:
            annotations[Annotation.DECISION_NOTE] = note
        changes = {"metadata": {"annotations": annotations}}
        try:
            result = actor.repository.edit(
                row.resource, changes, (*_VERDICTS.values(), Annotation.CANCEL)
            )
        except Changed as changed:
            if _still_open(
                actor, store.stored(Operation, changed.current).resource, seen_uid, decision
            ):
                raise
            return
        store.write_through(entry.wrote(result))


def _still_open(
    actor: Actor, operation: ServiceOperation, seen_uid: str, decision: Decision
) -> bool:
    """False if this very decision is stored already, as when a form is sent twice."""
    if operation.uid != seen_uid:
        raise refusal(
            Reason.OPERATION_CONFLICT, "Another request has taken this one's name. Read it afresh."
        )
    if is_own(actor, operation):
        raise refusal(
            Reason.OWN_REQUEST, "Nobody decides their own request. Another provider must."
        )
    if operation.decision:
        decider = operation.annotation(Annotation.DECIDED_BY)
        if operation.decision is decision and decider == actor.user.subject:
            return False
        raise refusal(
            Reason.ALREADY_DECIDED,
            f"{name_of(decider, 'A provider')} has already {operation.decision} it.",
        )
    if operation.cancel_requested:
        raise refusal(Reason.CANCELLED, "This request has been withdrawn.")
    if not operation.awaits_decision:
        raise refusal(
            Reason.OPERATION_CONFLICT,
            f"It is not waiting for a decision. {operation.status.message}",
        )
    return True
