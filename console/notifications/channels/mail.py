"""Sends a notification by email."""

from datetime import timedelta
from urllib.parse import urlsplit

from django.conf import settings
from django.core.mail import EmailMultiAlternatives
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone

from chandlery.core.accounts.mail_server import explain_failure, get_mail_folder
from chandlery.core.accounts.models import User
from chandlery.core.mirror.models import Operation
from console.notifications.audience import can_receive, get_preferences
from console.notifications.channels.outcome import DeliveryOutcome
from console.notifications.models import Delivery, NotificationEvent
from console.notifications.topics import APPROVAL_TOPICS, MUTED, Topic

State = Delivery.State
_STALE_AFTER = timedelta(minutes=10)
_THREAD_KEYS = ("operation", "service", "registry", "webhook", "credential", "check")


def send(delivery: Delivery, person: User) -> DeliveryOutcome:
    if reason := _reason_to_drop(delivery.notification, person):
        return DeliveryOutcome(State.DROPPED, reason)
    try:
        _build_email(delivery, person).send()
    except (OSError, ValueError) as error:
        failure = explain_failure(error)
        state = State.FAILED if failure.permanent else State.WAITING
        return DeliveryOutcome(state, failure.message)
    note = "Written to the mail folder only." if get_mail_folder() else ""
    return DeliveryOutcome(State.DELIVERED, note)


def _reason_to_drop(notification: NotificationEvent, person: User) -> str:
    if not can_receive(person, notification):
        return "The recipient no longer has access."
    if not get_preferences(person).get(Topic(notification.topic), MUTED).mail:
        return "The recipient has turned this mail off."
    if notification.topic in APPROVAL_TOPICS and timezone.now() - notification.at > _STALE_AFTER:
        request = Operation.objects.filter(uid=notification.data["operation"]["uid"])
        if request.filter(awaits_decision=False).exists():
            return "The request no longer awaits a decision."
    return ""


def _build_email(delivery: Delivery, person: User) -> EmailMultiAlternatives:
    notification, staff = delivery.notification, bool(person.staff_role)
    preferences_url = settings.CONSOLE_URL + reverse("notifications:choices")
    context = {
        "notification": notification,
        "link": notification.link_for(staff=staff),
        "needs_decision": staff and notification.topic in APPROVAL_TOPICS,
        "preferences_url": preferences_url,
    }
    host = urlsplit(settings.CONSOLE_URL).hostname
    thread = next(notification.data[key] for key in _THREAD_KEYS if notification.data.get(key))
    message = EmailMultiAlternatives(
        notification.subject,
        render_to_string("notifications/mail.txt", context),
        to=[person.email],
        headers={
            "Message-ID": f"<{delivery.message_id}@{host}>",
            "References": f"<{thread['uid']}@{host}>",
            "Auto-Submitted": "auto-generated",
            "List-Unsubscribe": f"<{preferences_url}>",
        },
    )
    message.attach_alternative(render_to_string("notifications/mail.html", context), "text/html")
    return message
