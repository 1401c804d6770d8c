from dataclasses import dataclass
from datetime import datetime, timedelta

from django.utils import timezone

from adapters.kube.watch import WATCH_SECONDS
from mirror.models import TABLES, Watch

_STALE_AFTER = timedelta(seconds=2 * WATCH_SECONDS)


@dataclass(frozen=True)
class Freshness:
    stale: bool
    as_of: datetime | None
    """When every table was last known to be current; None if never."""


def freshness() -> Freshness:
    watches = list(Watch.objects.all())
    times = [watch.current_at for watch in watches if watch.current_at]
    if len(times) < len(TABLES):
        return Freshness(stale=True, as_of=None)
    broken = any(watch.problem for watch in watches)
    return Freshness(broken or timezone.now() - min(times) > _STALE_AFTER, min(times))
