"""Records each service's metered resources over time, so that monthly usage can be computed."""

from collections.abc import Iterable
from datetime import datetime

from django.utils import timezone

from chandlery.core.audit.models import UsageInterval
from chandlery.core.mirror.models import Service


def record_interval(before: Service | None, row: Service) -> None:
    """Opens an interval if the metered resources changed. Idempotent, so a rebuild is safe."""
    status, same = row.resource.status, before is not None and before.uid == row.uid
    if before and not same:
        close_intervals([before.uid], row.created_at)
    unchanged = before and same and before.metered_since == row.metered_since
    if status.usage is None or status.pins is None or unchanged:
        return
    since, plan = status.usage.since, status.pins.plan
    earlier = UsageInterval.objects.filter(service_uid=row.uid, ended_at=None, started_at__lt=since)
    earlier.update(ended_at=since)
    UsageInterval.objects.get_or_create(
        service_uid=row.uid,
        started_at=since,
        defaults={
            "namespace": row.namespace,
            "service_name": row.name,
            "plan_name": row.plan_name,
            "per_hour": status.usage.per_hour,
            "meters": plan.meters,
            "currency": plan.pricing.currency if plan.pricing else "",
            "rates": plan.pricing.rates if plan.pricing else {},
        },
    )


def close_intervals(uids: Iterable[str], at: datetime | None = None) -> None:
    for uid in uids:
        intervals = UsageInterval.objects.filter(service_uid=uid, ended_at=None)
        intervals.update(ended_at=at or timezone.now())


def close_orphaned_intervals() -> None:
    """Closes the intervals of services that were deleted while the mirror's tables were empty."""
    intervals = UsageInterval.objects.filter(ended_at=None)
    intervals.exclude(service_uid__in=Service.objects.values("uid")).update(ended_at=timezone.now())
