"""Sends due deliveries, and schedules retries for those that fail.

Deliveries are grouped in lanes: one for each webhook, and one (`None`) for all mail. A lane sends
one at a time, and concurrent webhook calls are limited, so a slow one blocks no other.
"""

import logging
import random
import time
import traceback
from datetime import timedelta

from django.db.models import F, QuerySet
from django.utils import timezone

from chandlery.core.db.locks import locked_transaction
from console.notifications.channels import mail, webhook
from console.notifications.channels.outcome import DeliveryOutcome
from console.notifications.event_messages import WEBHOOK_TEST_ACTION
from console.notifications.models import Delivery, Webhook

State = Delivery.State
Lane = int | None

MAIL_LANE: Lane = None
MAX_CONCURRENT_WEBHOOKS = 8
RETRY_DELAYS = tuple(
    timedelta(seconds=delay) for delay in (10, 60, 300, 1800, 7200, 18000, 36000, 36000)
)
# An attempt that has not ended by then is taken to have died with its worker.
_LEASE_DURATION = timedelta(minutes=2)
_TIME_SLICE_SECONDS = 10

logger = logging.getLogger(__name__)


def list_due_deliveries() -> QuerySet[Delivery]:
    return Delivery.objects.filter(next_attempt_at__lte=timezone.now())


def list_ready_lanes() -> list[Lane]:
    """Lists the lanes to process: mail first, then webhooks, least recently called first."""
    busy = _busy_lanes()
    due = Webhook.objects.filter(id__in=list_due_deliveries().values("webhook"))
    idle = due.exclude(id__in=busy - {MAIL_LANE})
    ordered = idle.order_by(F("last_attempt_at").asc(nulls_first=True))
    slots = max(0, MAX_CONCURRENT_WEBHOOKS - len(busy - {MAIL_LANE}))
    mail_due = MAIL_LANE not in busy and list_due_deliveries().filter(webhook=None).exists()
    return [*([MAIL_LANE] if mail_due else []), *ordered.values_list("id", flat=True)[:slots]]


def process_lane(lane: Lane) -> None:
    """Sends a lane's due deliveries for one time slice. Concurrent calls are safe."""
    deadline = time.monotonic() + _TIME_SLICE_SECONDS
    while time.monotonic() < deadline and (delivery := _claim_next_delivery(lane)):
        _record_outcome(delivery, _attempt_delivery(delivery))


def _busy_lanes() -> set[Lane]:
    sending = Delivery.objects.filter(state=State.SENDING, next_attempt_at__gt=timezone.now())
    return set(sending.values_list("webhook", flat=True))


@locked_transaction("outbox")
def _claim_next_delivery(lane: Lane) -> Delivery | None:
    """Leases the lane's next delivery. The lock keeps the count of busy lanes true meanwhile."""
    busy = _busy_lanes()
    at_limit = len(busy - {MAIL_LANE}) >= MAX_CONCURRENT_WEBHOOKS
    if lane in busy or (lane is not MAIL_LANE and at_limit):
        return None
    waiting = (
        list_due_deliveries()
        .filter(webhook=lane)
        .select_related("notification", "recipient", "webhook__project")
        # An attempt that outlived its lease may be recording its success.
        .select_for_update(of=["self"], no_key=True)
    )
    delivery = waiting.order_by("next_attempt_at", "id").first()
    if delivery:
        now = timezone.now()
        delivery.state, delivery.attempts = State.SENDING, delivery.attempts + 1
        delivery.last_attempt_at, delivery.next_attempt_at = now, now + _LEASE_DURATION
        delivery.save()
    return delivery


def _attempt_delivery(delivery: Delivery) -> DeliveryOutcome:
    try:
        if delivery.webhook:
            return webhook.send(delivery, delivery.webhook)
        assert delivery.recipient is not None
        return mail.send(delivery, delivery.recipient)
    except Exception as error:
        # Not its message, which may quote a URL.
        stack = "".join(traceback.format_tb(error.__traceback__))
        logger.error("Delivery %s raised %s:\n%s", delivery.id, type(error).__name__, stack)
        return DeliveryOutcome(
            State.WAITING, "The worker met an unexpected error. Its log says where."
        )


def _record_outcome(delivery: Delivery, outcome: DeliveryOutcome) -> None:
    state, next_attempt_at = outcome.state, None
    if state is State.WAITING:
        # A test is not retried: its sender is waiting for the result.
        exhausted = delivery.attempts > len(RETRY_DELAYS)
        if exhausted or delivery.notification.type == WEBHOOK_TEST_ACTION:
            state = State.FAILED
        else:
            retry_after = min(timedelta(seconds=outcome.retry_after_seconds), RETRY_DELAYS[-1])
            jitter = random.uniform(1, 1.1)  # noqa: S311
            delay = max(RETRY_DELAYS[delivery.attempts - 1] * jitter, retry_after)
            next_attempt_at = timezone.now() + delay
    # An attempt that outlived its lease must not undo what a later one recorded.
    Delivery.objects.filter(id=delivery.id, attempts=delivery.attempts).update(
        state=state, next_attempt_at=next_attempt_at, outcome=outcome.message
    )
