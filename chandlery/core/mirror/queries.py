from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Sum
from django.utils import timezone

from chandlery.adapters.kube.watch import WATCH_SECONDS
from chandlery.core.mirror.models import TABLES, Mark, Watch

_STALE_AFTER = timedelta(seconds=2 * WATCH_SECONDS)


@dataclass(frozen=True)
class Freshness:
    stale: bool
    as_of: datetime | None
    """When every table was last known to be current; None if never."""


def freshness() -> Freshness:
    watches = list(Watch.objects.values_list("current_at", "problem"))
    times = [current_at for current_at, _ in watches if current_at]
    if len(times) < len(TABLES):
        return Freshness(stale=True, as_of=None)
    broken = any(problem for _, problem in watches)
    return Freshness(broken or timezone.now() - min(times) > _STALE_AFTER, min(times))


def mark_of(namespace: str = "") -> int | None:
    """Changes when anything mirrored does: in one namespace, or else anywhere."""
    if namespace:
        return Mark.objects.filter(namespace=namespace).values_list("number", flat=True).first()
    total: int | None = Mark.objects.aggregate(total=Sum("number"))["total"]
    return total
