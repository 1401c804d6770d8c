"""Lists how each request left the queue, from the audit record, which outlives operations."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Q, QuerySet

from chandlery.contract.kinds.operation import Decision, OperationPhase
from chandlery.contract.reasons import Reason
from chandlery.core.accounts.queries import users_by_subject
from chandlery.core.audit.models import AuditEvent
from chandlery.core.audit.queries import (
    CANCEL_ACTION,
    CREATE_ACTION,
    DECIDE_ACTION,
    kubectl_authors,
)
from chandlery.core.mirror.history import WITHDRAWN_ACTION, decision_action, phase_action
from chandlery.core.mirror.models import Operation
from chandlery.core.ui.badges import Badge

_EXPIRED_ACTION = phase_action("operation", OperationPhase.REJECTED)
_CANCELLED_BADGE = Badge("Cancelled", "ban", "muted")
_BADGES_BY_ACTION = {
    decision_action(Decision.APPROVED): Badge("Approved", "circle-check", "good"),
    decision_action(Decision.REJECTED): Badge("Rejected", "circle-x", "bad"),
    WITHDRAWN_ACTION: Badge("Withdrawn", "ban", "muted"),
    _EXPIRED_ACTION: Badge("Expired", "hourglass", "warn"),
}


@dataclass(frozen=True)
class ApprovalHistoryEntry:
    event: AuditEvent
    badge: Badge
    requester: str
    closed_by: str
    via_kubectl: bool
    operation: Operation | None


def list_history_events() -> QuerySet[AuditEvent]:
    expired = ~Q(action=_EXPIRED_ACTION) | Q(detail__reason=Reason.APPROVAL_EXPIRED)
    return AuditEvent.objects.filter(expired, action__in=_BADGES_BY_ACTION).order_by("-at", "-id")


def build_history_entries(events: Iterable[AuditEvent]) -> list[ApprovalHistoryEntry]:
    events = list(events)
    uids = {event.uid for event in events}
    authors, operations = kubectl_authors(uids), Operation.objects.in_bulk(uids, field_name="uid")
    subjects = (who for event in events for who in (event.actor, event.detail["requestedBy"]))
    people = users_by_subject([*subjects, *authors.values()])

    def build_entry(event: AuditEvent) -> ApprovalHistoryEntry:
        requester = event.detail["requestedBy"] or authors.get(
            (event.uid, CREATE_ACTION), "A project member"
        )
        closing_action = CANCEL_ACTION if event.action == WITHDRAWN_ACTION else DECIDE_ACTION
        author = authors.get((event.uid, closing_action))
        closer = event.actor if event.actor in people else author or event.actor
        by_provider = event.action == WITHDRAWN_ACTION and "note" in event.detail
        return ApprovalHistoryEntry(
            event,
            _CANCELLED_BADGE if by_provider else _BADGES_BY_ACTION[event.action],
            str(people.get(requester) or requester),
            "" if event.action == _EXPIRED_ACTION else str(people.get(closer) or closer),
            via_kubectl=bool(author) or closer not in people,
            operation=operations.get(event.uid),
        )

    return [build_entry(event) for event in events]
