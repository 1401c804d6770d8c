from datetime import timedelta
from urllib.parse import urlsplit

from django.conf import settings
from django.core.mail import EmailMultiAlternatives
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone

from chandlery.core.accounts.mail import explain_failure, mail_folder
from chandlery.core.accounts.models import User
from chandlery.core.mirror.models import Operation
from console.notifications.audience import may_hear, wishes_of
from console.notifications.channels.outcome import Outcome
from console.notifications.models import Delivery, News
from console.notifications.topics import CALLS_TO_DECIDE, NOTHING, Topic

State = Delivery.State
_LATE = timedelta(minutes=10)
_THREAD_KEYS = ("operation", "service", "registry", "webhook", "credential")


def send(delivery: Delivery, person: User) -> Outcome:
    if reason := _reason_to_drop(delivery.news, person):
        return Outcome(State.DROPPED, reason)
    try:
        _message(delivery, person).send()
    except (OSError, ValueError) as error:
        failure = explain_failure(error)
        return Outcome(State.FAILED if failure.permanent else State.WAITING, failure.message)
    return Outcome(State.DELIVERED, "Only to the mail folder." if mail_folder() else "")


def _reason_to_drop(news: News, person: User) -> str:
    if not may_hear(person, news):
        return "They no longer have access."
    if not wishes_of(person).get(Topic(news.topic), NOTHING).mail:
        return "They no longer want this mail."
    if news.topic in CALLS_TO_DECIDE and timezone.now() - news.at > _LATE:
        request = Operation.objects.filter(uid=news.data["operation"]["uid"])
        if request.filter(awaits_decision=False).exists():
            return "The request no longer waits."
    return ""


def _message(delivery: Delivery, person: User) -> EmailMultiAlternatives:
    news, staff = delivery.news, bool(person.staff_role)
    choices = settings.CONSOLE_URL + reverse("notifications:choices")
    context = {
        "news": news,
        "link": news.link_for(staff=staff),
        "to_decide": staff and news.topic in CALLS_TO_DECIDE,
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
