"""Queries for the approvals inbox."""

from django.db.models import Max, Q, QuerySet

from chandlery.core.audit.models import AuditEvent
from chandlery.core.mirror.models import Operation
from chandlery.core.mirror.queries import get_change_marker


def list_pending_approvals() -> QuerySet[Operation]:
    """Returns the requests that await a decision: urgent types first, then the oldest."""
    return Operation.objects.filter(awaits_decision=True).order_by("-urgent", "created_at", "id")


def get_inbox_version() -> object:
    """Returns the inbox's change marker. Comments and kubectl authors are in the audit record."""
    return get_change_marker(), AuditEvent.objects.aggregate(Max("id"))


def get_next_in_queue(row: Operation, queue: QuerySet[Operation]) -> Operation | None:
    later = Q(created_at__gt=row.created_at) | Q(created_at=row.created_at, id__gt=row.pk)
    return queue.filter(Q(urgent__lt=row.urgent) | Q(later, urgent=row.urgent)).first()
