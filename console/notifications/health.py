"""How the worker, mail and webhooks are doing, from SQL alone."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from django.db.models import Max, QuerySet
from django.template.defaultfilters import pluralize
from django.utils import timezone

from chandlery.core.accounts.mail import mail_folder
from chandlery.core.accounts.models import Letter
from console.notifications.models import Bookmark, Delivery, Webhook

State = Delivery.State
_SILENT_AFTER = timedelta(minutes=1)
_OVERDUE_AFTER = timedelta(minutes=5)
_RECENT = timedelta(days=1)


@dataclass(frozen=True)
class Health:
    state: Literal["good", "warn", "bad"]
    summary: str
    last_seen: datetime | None
    """The worker's last heartbeat, or the channel's last success."""


def worker_health() -> Health:
    seen = Bookmark.objects.values_list("looked_at", flat=True).first()
    if seen and timezone.now() - seen < _SILENT_AFTER:
        return Health("good", "Following the audit record.", seen)
    what = "has stopped reporting" if seen else "has never reported"
    return Health(
        "bad",
        f"The worker {what}: it or its broker is down. Nobody is told until it is back.",
        seen,
    )


def mail_health() -> Health:
    mail = Delivery.objects.filter(webhook=None)
    # Invitations and password links go to the same server.
    letters = Letter.objects.exclude(due_at=None)
    successes = (_last_success(mail), Letter.objects.aggregate(last=Max("sent_at"))["last"])
    seen = max(filter(None, successes), default=None)
    backlog = mail.exclude(next_attempt_at=None).count() + letters.count()
    troubled = mail.filter(state__in=(State.WAITING, State.FAILED)).exclude(outcome="")
    last = troubled.filter(last_attempt_at__gt=timezone.now() - _RECENT).order_by("last_attempt_at")
    error = last.last()
    if error and error.last_attempt_at and error.state == State.WAITING:
        # Other mail that got through since shows that the server itself is up.
        down = seen is None or seen < error.last_attempt_at
        return Health("bad" if down else "warn", f"{_waiting(backlog)} {error.outcome}", seen)
    if _overdue(mail):
        return Health("bad", f"{_waiting(backlog)} The worker is behind, or down.", seen)
    if stuck := letters.exclude(problem="").last():
        cause = f"An invitation or password link could not be sent. {stuck.problem}"
        return Health("warn", f"{_waiting(backlog)} {cause}", seen)
    if error:
        return Health("warn", f"A message was given up in the last day. {error.outcome}", seen)
    given_up = Letter.objects.filter(due_at=None, last_attempt_at__gt=timezone.now() - _RECENT)
    if letter := given_up.exclude(problem="").order_by("last_attempt_at").last():
        summary = f"An invitation or password link was given up in the last day. {letter.problem}"
        return Health("warn", summary, seen)
    if folder := mail_folder():
        return Health(
            "warn", f"Mail is only written to {folder}. Set CHANDLERY_EMAIL_URL to send it.", seen
        )
    return Health("good", _waiting(backlog) if seen or backlog else "Nothing sent yet.", seen)


def webhook_health() -> Health:
    calls = Delivery.objects.filter(recipient=None)
    seen, backlog = _last_success(calls), calls.exclude(next_attempt_at=None).count()
    if _overdue(calls):
        return Health("bad", f"{_waiting(backlog)} The worker is behind, or down.", seen)
    active = Webhook.objects.filter(paused=False)
    failing, count = active.exclude(problem=""), active.count()
    if own := failing.filter(project=None).order_by("last_attempt_at").last():
        return Health("warn", f"“{own.name}” is failing. {own.problem} {_waiting(backlog)}", seen)
    if not count:
        return Health("good", "No webhook is active.", seen)
    # A tenant's broken endpoint is no fault of the installation's.
    theirs = failing.count()
    aside = f", {theirs} failing at the tenant's end" if theirs else ""
    return Health("good", f"{count} active{aside}. {_waiting(backlog)}", seen)


def _last_success(deliveries: QuerySet[Delivery]) -> datetime | None:
    found = deliveries.filter(state=State.DELIVERED).aggregate(last=Max("last_attempt_at"))
    last: datetime | None = found["last"]
    return last


def _overdue(deliveries: QuerySet[Delivery]) -> bool:
    """Behind, and not merely queued after something slow."""
    long_ago = timezone.now() - _OVERDUE_AFTER
    late = deliveries.filter(next_attempt_at__lt=long_ago).exists()
    return late and not deliveries.filter(last_attempt_at__gt=long_ago).exists()


def _waiting(count: int) -> str:
    if not count:
        return "Nothing is waiting."
    return f"{count} message{pluralize(count)} wait{pluralize(count, 's,')} to be sent."
