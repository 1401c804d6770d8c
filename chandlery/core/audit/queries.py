"""Finds in the audit log who created, decided or cancelled an operation with kubectl."""

from collections.abc import Iterable, Sequence

from chandlery.core.audit.models import AuditEvent

CREATE_ACTION = "operation.create"
DECIDE_ACTION = "operation.decide"
CANCEL_ACTION = "operation.cancel"
RESCHEDULE_ACTION = "operation.reschedule"
CONSENT_ACTION = "operation.consent"


def kubectl_authors(uids: Iterable[str]) -> dict[tuple[str, str], str]:
    """Maps an operation's UID and an action to the first person who did that with kubectl."""
    events = AuditEvent.objects.filter(
        uid__in=set(uids),
        action__in=(CREATE_ACTION, DECIDE_ACTION, CANCEL_ACTION),
        source=AuditEvent.Source.KUBECTL,
        outcome=AuditEvent.Outcome.DONE,
    )
    rows = events.order_by("-id").values_list("uid", "action", "actor")
    return {(uid, action): actor for uid, action, actor in rows}


def kubectl_action_for(event: AuditEvent) -> str | None:
    """Returns the kubectl action that matches a decision or withdrawal which the mirror saw."""
    if event.action.startswith("operation.decision."):
        return DECIDE_ACTION
    return CANCEL_ACTION if event.action == "operation.withdrawn" else None


def resolve_actors(events: Sequence[AuditEvent]) -> list[str]:
    """Returns each event's actor, preferring the user whom the API server's audit log names."""
    authors = kubectl_authors(event.uid for event in events if kubectl_action_for(event))
    return [
        authors.get((event.uid, kubectl_action_for(event) or ""), event.actor) for event in events
    ]


def resolve_requester(event: AuditEvent) -> str:
    return event.detail.get("requestedBy") or kubectl_authors([event.uid]).get(
        (event.uid, CREATE_ACTION), ""
    )
