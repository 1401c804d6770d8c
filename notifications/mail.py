from datetime import timedelta

from django.conf import settings
from django.core.mail import send_mail
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone

from accounts.queries import name_of, providers
from audit.models import Event
from contract.kinds.operation import OperationPhase
from mirror.history import phase_action
from notifications.models import Delivery

_WAITING = phase_action("operation", OperationPhase.AWAITING_APPROVAL)
_NEWS_FOR = timedelta(days=7)
_MOST_ATTEMPTS = 12


def address_new_events() -> None:
    """Every provider is told that an operation waits, but for the one who asked for it."""
    now = timezone.now()
    events = Event.objects.filter(action=_WAITING, at__gt=now - _NEWS_FOR, deliveries=None)
    deliveries = [
        Delivery(event=event, recipient=provider, next_attempt_at=now)
        for event in events
        for provider in providers()
        if provider.subject != event.detail["requestedBy"]
    ]
    Delivery.objects.bulk_create(deliveries, ignore_conflicts=True)


def due() -> list[int]:
    unsent = Delivery.objects.filter(sent_at=None, attempts__lt=_MOST_ATTEMPTS)
    return list(unsent.filter(next_attempt_at__lte=timezone.now()).values_list("id", flat=True))


def send(delivery_id: int) -> None:
    delivery = Delivery.objects.select_related("event", "recipient").get(id=delivery_id)
    now, this = timezone.now(), Delivery.objects.filter(id=delivery_id)
    # Claiming an attempt also books the next, so neither a second worker nor a crash needs a lock.
    backoff = timedelta(minutes=2**delivery.attempts)
    claim = this.filter(sent_at=None, next_attempt_at__lte=now)
    if not claim.update(attempts=delivery.attempts + 1, next_attempt_at=now + backoff):
        return
    event = delivery.event
    context = event.detail | {
        "project": event.namespace,
        "requester": name_of(event.detail["requestedBy"], "A project member"),
        "link": settings.CONSOLE_URL
        + reverse("approvals:review", args=[event.namespace, event.name]),
    }
    subject = f"Approval needed: {context['type']} of {event.namespace}/{context['service']}"
    body = render_to_string("notifications/awaiting_approval.txt", context)
    try:
        send_mail(subject, body, None, [delivery.recipient.email])
    except OSError as error:  # SMTP's errors are among these.
        this.update(last_error=str(error))
    else:
        this.update(sent_at=timezone.now(), last_error="")
