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
from console.notifications.models import Delivery, News
from console.notifications.topics import APPROVAL_TOPICS, MUTED, Topic

State = Delivery.State
_STALE_AFTER = timedelta(minutes=10)
_THREAD_KEYS = ("operation", "service", "registry", "webhook", "credential")


def send(delivery: Delivery, person: User) -> DeliveryOutcome:
    if reason := _reason_to_drop(delivery.news, person):
        return DeliveryOutcome(State.DROPPED, reason)
    try:
        _build_email(delivery, person).send()
    except (OSError, ValueError) as error:
        failure = explain_failure(error)
        return DeliveryOutcome(
            State.FAILED if failure.permanent else State.WAITING, failure.message
        )
    return DeliveryOutcome(State.DELIVERED, "Only to the mail folder." if get_mail_folder() else "")


def _reason_to_drop(news: News, person: User) -> str:
    if not can_receive(person, news):
        return "They no longer have access."
    if not get_preferences(person).get(Topic(news.topic), MUTED).mail:
        return "They no longer want this mail."
    if news.topic in APPROVAL_TOPICS and timezone.now() - news.at > _STALE_AFTER:
        request = Operation.objects.filter(uid=news.data["operation"]["uid"])
        if request.filter(awaits_decision=False).exists():
            return "The request no longer waits."
    return ""


def _build_email(delivery: Delivery, person: User) -> EmailMultiAlternatives:
    news, staff = delivery.news, bool(person.staff_role)
    choices = settings.CONSOLE_URL + reverse("notifications:choices")
    context = {
        "news": news,
        "link": news.link_for(staff=staff),
        "to_decide": staff and news.topic in APPROVAL_TOPICS,
        "choices": choices,
    }
    host = urlsplit(settings.CONSOLE_URL).hostname
    thread = next(news.data[key] for key in _THREAD_KEYS if news.data.get(key))
    message = EmailMultiAlternatives(
        news.subject,
        render_to_string("notifications/mail.txt", context),
        to=[person.email],
        headers={
            "Message-ID": f"<{delivery.message_id}@{host}>",
            "References": f"<{thread['uid']}@{host}>",
            "Auto-Submitted": "auto-generated",
            "List-Unsubscribe": f"<{choices}>",
        },
    )
    message.attach_alternative(render_to_string("notifications/mail.html", context), "text/html")
    return message
