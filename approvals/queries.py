from django.db.models import Q, QuerySet

from mirror.models import Operation


def waiting() -> QuerySet[Operation]:
    """Urgent types, then the oldest."""
    return Operation.objects.filter(awaits_decision=True).order_by("-urgent", "created_at", "id")


def after(row: Operation, queue: QuerySet[Operation]) -> Operation | None:
    later = Q(created_at__gt=row.created_at) | Q(created_at=row.created_at, id__gt=row.pk)
    return queue.filter(Q(urgent__lt=row.urgent) | Q(later, urgent=row.urgent)).first()
