from django.db.models import Max, Q, QuerySet

from chandlery.core.audit.models import Event
from chandlery.core.mirror.models import Operation
from chandlery.core.mirror.queries import mark_of


def waiting() -> QuerySet[Operation]:
    """Urgent types, then the oldest."""
    return Operation.objects.filter(awaits_decision=True).order_by("-urgent", "created_at", "id")


def mark() -> object:
    """Changes whenever the inbox may. Comments, and who used kubectl, are in the audit record."""
    return mark_of(), Event.objects.aggregate(Max("id"))


def after(row: Operation, queue: QuerySet[Operation]) -> Operation | None:
    later = Q(created_at__gt=row.created_at) | Q(created_at=row.created_at, id__gt=row.pk)
    return queue.filter(Q(urgent__lt=row.urgent) | Q(later, urgent=row.urgent)).first()
