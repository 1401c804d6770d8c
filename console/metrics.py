"""Exports the installation's health to Prometheus.

The values come from the database, so the web pods can report a mirror or worker that is down.
"""

import logging
from collections.abc import Iterator
from datetime import datetime

from django.db import DatabaseError, connection
from django.db.models import Min
from django.utils import timezone
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from approvals.queries import list_pending_approvals
from chandlery.core.accounts.models import QueuedEmail
from chandlery.core.mirror.queries import get_mirror_freshness
from console.notifications.health import worker_health
from console.notifications.outbox import list_due_deliveries

log = logging.getLogger(__name__)


class InstallationCollector(Collector):
    def describe(self) -> list[GaugeMetricFamily]:
        """Returns nothing, so that registering the collector does not query the database."""
        return []

    def collect(self) -> Iterator[GaugeMetricFamily]:
        try:
            gauges = list(_collect_gauges())
        except DatabaseError as error:
            log.warning("Cannot collect metrics: %s", error)
            gauges = []
        finally:
            connection.close()  # Each scrape has a thread of its own.
        yield _build_gauge("database_up", "1 if the console's database answers.", bool(gauges))
        yield from gauges


def _collect_gauges() -> Iterator[GaugeMetricFamily]:
    now, mirror = timezone.now(), get_mirror_freshness()

    def since(time: datetime | None, default: float = 0) -> float:
        return max(0.0, (now - time).total_seconds()) if time else default

    never = float("inf")
    request = list_pending_approvals().aggregate(first=Min("created_at"))["first"]
    delivery = list_due_deliveries().aggregate(first=Min("next_attempt_at"))["first"]
    queued_email = QueuedEmail.objects.aggregate(first=Min("due_at"))["first"]
    yield _build_gauge(
        "mirror_lag_seconds",
        "Seconds since every table was last known to be current. Up to 20 is normal.",
        since(mirror.as_of, never),
    )
    yield _build_gauge(
        "approvals_waiting", "Requests that await a decision.", list_pending_approvals().count()
    )
    yield _build_gauge(
        "approval_queue_age_seconds",
        "The age of the oldest request that awaits a decision.",
        since(request),
    )
    yield _build_gauge(
        "delivery_queue_age_seconds",
        "How long the oldest mail or webhook call has been due.",
        max(since(delivery), since(queued_email)),
    )
    yield _build_gauge(
        "worker_silence_seconds",
        "Seconds since a worker last read the audit log. Up to 15 is normal.",
        since(worker_health().last_seen, never),
    )


def _build_gauge(name: str, help_text: str, value: float) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"chandlery_{name}", help_text, float(value))
