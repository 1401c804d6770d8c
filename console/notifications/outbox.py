"""Sends what is due, and books the next attempt for what fails.

Deliveries move in lanes: one for each webhook, and one (`None`) for all mail. A lane sends one at
a time, and only so many webhooks are called at once, so a slow one holds up nobody else.
"""

import logging
import random
import time
import traceback
from datetime import timedelta

from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone

from console.notifications.channels import mail, webhook
from console.notifications.channels.outcome import Outcome
from console.notifications.models import Delivery, Webhook
from console.notifications.wording import TEST

State = Delivery.State
Lane = int | None

MAIL: Lane = None
WEBHOOKS_AT_ONCE = 8
BACKOFF = tuple(timedelta(seconds=each) for each in (10, 60, 300, 1800, 7200, 18000, 36000, 36000))
# An attempt that has not ended by then is taken to have died with its worker.
_LEASE = timedelta(minutes=2)
_TURN_SECONDS = 10

logger = logging.getLogger(__name__)


def due() -> QuerySet[Delivery]:
    return Delivery.objects.filter(next_attempt_at__lte=timezone.now())


def lanes_to_serve() -> list[Lane]:
    """Mail, then the webhooks whose last turn is longest ago."""
    busy = _busy_lanes()
    hooks = Webhook.objects.filter(id__in=due().values("webhook")).exclude(id__in=busy - {MAIL})
    in_turn = hooks.order_by(F("last_attempt_at").asc(nulls_first=True))
    room = max(0, WEBHOOKS_AT_ONCE - len(busy - {MAIL}))
    mail_due = MAIL not in busy and due().filter(webhook=None).exists()
    return [*([MAIL] if mail_due else []), *in_turn.values_list("id", flat=True)[:room]]


def serve(lane: Lane) -> None:
    """Safe to call at any time, and twice at once."""
    turn_ends = time.monotonic() + _TURN_SECONDS
    while time.monotonic() < turn_ends and (delivery := _claim(lane)):
        _record(delivery, _attempt(delivery))


def _busy_lanes() -> set[Lane]:
    sending = Delivery.objects.filter(state=State.SENDING, next_attempt_at__gt=timezone.now())
    return set(sending.values_list("webhook", flat=True))


@transaction.atomic
def _claim(lane: Lane) -> Delivery | None:
    busy = _busy_lanes()
    if lane in busy or (lane is not MAIL and len(busy - {MAIL}) >= WEBHOOKS_AT_ONCE):
        return None
    waiting = due().filter(webhook=lane).select_related("news", "recipient", "webhook__project")
    delivery = waiting.order_by("next_attempt_at", "id").first()
    if delivery:
        now = timezone.now()
        delivery.state, delivery.attempts = State.SENDING, delivery.attempts + 1
        delivery.last_attempt_at, delivery.next_attempt_at = now, now + _LEASE
        delivery.save()
    return delivery


def _attempt(delivery: Delivery) -> Outcome:
    try:
        if delivery.webhook:
            return webhook.send(delivery, delivery.webhook)
        assert delivery.recipient is not None
        return mail.send(delivery, delivery.recipient)
    except Exception as error:
        # Not its message, which may quote a URL.
        where = "".join(traceback.format_tb(error.__traceback__))
        logger.error("Delivery %s met %s:\n%s", delivery.id, type(error).__name__, where)
        return Outcome(State.WAITING, "The worker met an unexpected error. Its log says where.")


def _record(delivery: Delivery, outcome: Outcome) -> None:
    state, next_attempt_at = outcome.state, None
    if state is State.WAITING:
        # Whoever sends a test is watching, and wants its answer.
        if delivery.attempts > len(BACKOFF) or delivery.news.type == TEST:
            state = State.FAILED
        else:
            asked = min(timedelta(seconds=outcome.retry_after_seconds), BACKOFF[-1])
            spread = random.uniform(1, 1.1)  # noqa: S311
            next_attempt_at = timezone.now() + max(BACKOFF[delivery.attempts - 1] * spread, asked)
    # An attempt that outlived its lease must not undo what a later one recorded.
    Delivery.objects.filter(id=delivery.id, attempts=delivery.attempts).update(
        state=state, next_attempt_at=next_attempt_at, outcome=outcome.message
    )
