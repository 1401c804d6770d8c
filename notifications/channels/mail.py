from datetime import timedelta
from smtplib import SMTPRecipientsRefused, SMTPResponseException
from urllib.parse import urlsplit

from django.conf import settings
from django.core.mail import EmailMultiAlternatives
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils import timezone

from accounts.models import User
from mirror.models import Operation
from notifications.audience import may_hear, wishes_of
from notifications.channels.outcome import Outcome
from notifications.mail_folder import mail_folder
from notifications.models import Delivery, News
from notifications.topics import CALLS_TO_DECIDE, NOTHING, Topic

State = Delivery.State
_LATE = timedelta(minutes=10)


def send(delivery: Delivery, person: User) -> Outcome:
    if reason := _reason_to_drop(delivery.news, person):
        return Outcome(State.DROPPED, reason)
    try:
        _message(delivery, person).send()
    except SMTPRecipientsRefused as error:
        [(code, text)] = error.recipients.values()
        return Outcome(State.FAILED if code >= 500 else State.WAITING, _answered(code, text))
    except SMTPResponseException as error:
        # Even a 5xx here is likely a setting, such as a password, that someone can mend.
        return Outcome(State.WAITING, _answered(error.smtp_code, error.smtp_error))
    except OSError as error:
        return Outcome(State.WAITING, f"It could not be handed over: {error.strerror or error}.")
    return Outcome(State.DELIVERED, "Only to the mail folder." if mail_folder() else "")


def _answered(code: int, text: bytes | str) -> str:
    words = text.decode(errors="replace") if isinstance(text, bytes) else text
    return f"The mail server answered {code}: {words[:200]}"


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
    thread = news.data.get("operation") or news.data.get("service") or news.data["registry"]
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
