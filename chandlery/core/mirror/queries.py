"""Reports how fresh the mirror is, and whether anything in it has changed."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import Sum
from django.utils import timezone

from chandlery.adapters.kube.watch import WATCH_TIMEOUT_SECONDS
from chandlery.core.mirror.models import MODELS_BY_KIND, ChangeMarker, WatchStatus

_STALE_AFTER = timedelta(seconds=2 * WATCH_TIMEOUT_SECONDS)


@dataclass(frozen=True)
class MirrorFreshness:
    stale: bool
    as_of: datetime | None
    """When every table was last known to be current; None if never."""


def get_mirror_freshness() -> MirrorFreshness:
    watches = list(WatchStatus.objects.values_list("synced_at", "last_error"))
    times = [synced_at for synced_at, _ in watches if synced_at]
    if len(times) < len(MODELS_BY_KIND):
        return MirrorFreshness(stale=True, as_of=None)
    broken = any(error for _, error in watches)
    return MirrorFreshness(broken or timezone.now() - min(times) > _STALE_AFTER, min(times))


def get_change_marker(namespace: str = "") -> int | None:
    """Returns a number that changes with any mirrored object in the namespace, or in any."""
    if namespace:
        markers = ChangeMarker.objects.filter(namespace=namespace)
        return markers.values_list("number", flat=True).first()
    total: int | None = ChangeMarker.objects.aggregate(total=Sum("number"))["total"]
    return total
