from django.db.models import QuerySet

from contract.kinds.operation import Decision
from mirror.models import Operation


def waiting() -> QuerySet[Operation]:
    """Oldest first."""
    return Operation.objects.filter(awaits_decision=True).order_by("created_at", "id")


def decided() -> QuerySet[Operation]:
    return Operation.objects.filter(decision__in=list(Decision)).order_by("-created_at", "-id")
