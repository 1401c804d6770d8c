from collections.abc import Iterable, Sequence

from chandlery.core.audit.models import AuditEvent

CREATE_ACTION, DECIDE_ACTION, CANCEL_ACTION = (
    "operation.create",
    "operation.decide",
    "operation.cancel",
)
RESCHEDULE_ACTION, CONSENT_ACTION = "operation.reschedule", "operation.consent"


def kubectl_authors(uids: Iterable[str]) -> dict[tuple[str, str], str]:
    """Who first did what to an operation with kubectl, by UID and action."""
    done = AuditEvent.objects.filter(
        uid__in=set(uids),
        action__in=(CREATE_ACTION, DECIDE_ACTION, CANCEL_ACTION),
        source=AuditEvent.Source.KUBECTL,
        outcome=AuditEvent.Outcome.DONE,
    )
    return {
        (uid, action): actor
        for uid, action, actor in done.order_by("-id").values_list("uid", "action", "actor")
    }


def kubectl_action_for(event: AuditEvent) -> str | None:
    """For what the mirror saw of a decision or a withdrawal, the action that kubectl's row has."""
    decided = event.action.startswith("operation.decision.")
    return (
        DECIDE_ACTION
        if decided
        else CANCEL_ACTION
        if event.action == "operation.withdrawn"
        else None
    )


def resolve_actors(events: Sequence[AuditEvent]) -> list[str]:
    """Who was really behind each, where the object itself did not say."""
    authors = kubectl_authors(each.uid for each in events if kubectl_action_for(each))
    return [authors.get((each.uid, kubectl_action_for(each) or ""), each.actor) for each in events]


def resolve_requester(event: AuditEvent) -> str:
    return event.detail.get("requestedBy") or kubectl_authors([event.uid]).get(
        (event.uid, CREATE_ACTION), ""
    )
