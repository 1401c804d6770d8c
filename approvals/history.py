"""How each request left the queue. Read off the audit record, which outlives the operations."""

from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Q, QuerySet

from chandlery.contract.kinds.operation import Decision, OperationPhase
from chandlery.contract.reasons import Reason
from chandlery.core.accounts.queries import people_named
from chandlery.core.audit.models import Event
from chandlery.core.audit.queries import CANCEL, CREATE, DECIDE, kubectl_authors
from chandlery.core.mirror.history import WITHDRAWN, decision_action, phase_action
from chandlery.core.mirror.models import Operation
from chandlery.core.ui.badges import Badge

_EXPIRED = phase_action("operation", OperationPhase.REJECTED)
_CANCELLED = Badge("Cancelled", "ban", "muted")
_ENDINGS = {
    decision_action(Decision.APPROVED): Badge("Approved", "circle-check", "good"),
    decision_action(Decision.REJECTED): Badge("Rejected", "circle-x", "bad"),
    WITHDRAWN: Badge("Withdrawn", "ban", "muted"),
    _EXPIRED: Badge("Expired", "hourglass", "warn"),
}


@dataclass(frozen=True)
class Ending:
    event: Event
    badge: Badge
    requester: str
    closed_by: str
    via_kubectl: bool
    operation: Operation | None


def endings() -> QuerySet[Event]:
    expired = ~Q(action=_EXPIRED) | Q(detail__reason=Reason.APPROVAL_EXPIRED)
    return Event.objects.filter(expired, action__in=_ENDINGS).order_by("-at", "-id")


def read_endings(events: Iterable[Event]) -> list[Ending]:
    events = list(events)
    uids = {each.uid for each in events}
    authors, operations = kubectl_authors(uids), Operation.objects.in_bulk(uids, field_name="uid")
    named = (who for each in events for who in (each.actor, each.detail["requestedBy"]))
    people = people_named([*named, *authors.values()])

    def read(event: Event) -> Ending:
        asker = event.detail["requestedBy"] or authors.get((event.uid, CREATE), "A project member")
        author = authors.get((event.uid, CANCEL if event.action == WITHDRAWN else DECIDE))
        by = event.actor if event.actor in people else author or event.actor
        by_provider = event.action == WITHDRAWN and "note" in event.detail
        return Ending(
            event,
            _CANCELLED if by_provider else _ENDINGS[event.action],
            str(people.get(asker) or asker),
            "" if event.action == _EXPIRED else str(people.get(by) or by),
            via_kubectl=bool(author) or by not in people,
            operation=operations.get(event.uid),
        )

    return [read(each) for each in events]
