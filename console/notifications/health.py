"""Reports the health of the worker, email and webhooks, using only SQL."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from django.db.models import Max, QuerySet
from django.template.defaultfilters import pluralize
from django.utils import timezone

from chandlery.core.accounts.mail_server import get_mail_folder
from chandlery.core.accounts.models import QueuedEmail
from console.notifications.models import AuditCursor, Delivery, Webhook

State = Delivery.State
_WORKER_HEARTBEAT_TIMEOUT = timedelta(minutes=1)
_OVERDUE_AFTER = timedelta(minutes=5)
_RECENT_FAILURE_PERIOD = timedelta(days=1)


@dataclass(frozen=True)
class ComponentHealth:
    state: Literal["good", "warn", "bad"]
    summary: str
    last_seen: datetime | None
    """The worker's last heartbeat, or the channel's last success."""


def worker_health() -> ComponentHealth:
    last_seen = AuditCursor.objects.values_list("heartbeat_at", flat=True).first()
    if last_seen and timezone.now() - last_seen < _WORKER_HEARTBEAT_TIMEOUT:
        return ComponentHealth("good", "Following the audit record.", last_seen)
    problem = "has stopped reporting" if last_seen else "has never reported"
    return ComponentHealth("bad", f"The worker {problem}: it or its broker is down.", last_seen)


def mail_health() -> ComponentHealth:
    mail = Delivery.objects.filter(webhook=None)
    # Invitations and password links go to the same server.
    queued_emails = QueuedEmail.objects.exclude(due_at=None)
    successes = (
        _get_last_success_time(mail),
        QueuedEmail.objects.aggregate(last=Max("sent_at"))["last"],
    )
    last_sent = max(filter(None, successes), default=None)
    count = mail.exclude(next_attempt_at=None).count() + queued_emails.count()
    backlog = _format_backlog(count)
    failing = mail.filter(state__in=(State.WAITING, State.FAILED)).exclude(outcome="")
    cutoff = timezone.now() - _RECENT_FAILURE_PERIOD
    error = failing.filter(last_attempt_at__gt=cutoff).order_by("last_attempt_at").last()
    if error and error.last_attempt_at and error.state == State.WAITING:
        # Other mail that got through since shows that the server itself is up.
        down = last_sent is None or last_sent < error.last_attempt_at
        return ComponentHealth("bad" if down else "warn", f"{backlog} {error.outcome}", last_sent)
    if _is_overdue(mail):
        return ComponentHealth("bad", f"{backlog} The worker is behind, or down.", last_sent)
    if stuck := queued_emails.exclude(last_error="").last():
        cause = f"An invitation or password link could not be sent. {stuck.last_error}"
        return ComponentHealth("warn", f"{backlog} {cause}", last_sent)
    if error:
        summary = f"A message was given up in the last day. {error.outcome}"
        return ComponentHealth("warn", summary, last_sent)
    given_up = QueuedEmail.objects.filter(due_at=None, last_attempt_at__gt=cutoff)
    if queued_email := given_up.exclude(last_error="").order_by("last_attempt_at").last():
        cause = queued_email.last_error
        summary = f"An invitation or password link was given up in the last day. {cause}"
        return ComponentHealth("warn", summary, last_sent)
    if folder := get_mail_folder():
        summary = f"Mail is only written to {folder}. Set CHANDLERY_EMAIL_URL to send it."
        return ComponentHealth("warn", summary, last_sent)
    summary = backlog if last_sent or count else "Nothing sent yet."
    return ComponentHealth("good", summary, last_sent)


def webhook_health() -> ComponentHealth:
    calls = Delivery.objects.filter(recipient=None)
    last_sent = _get_last_success_time(calls)
    backlog = _format_backlog(calls.exclude(next_attempt_at=None).count())
    if _is_overdue(calls):
        return ComponentHealth("bad", f"{backlog} The worker is behind, or down.", last_sent)
    active = Webhook.objects.filter(paused=False)
    failing, count = active.exclude(last_error=""), active.count()
    if hook := failing.filter(project=None).order_by("last_attempt_at").last():
        summary = f"“{hook.name}” is failing. {hook.last_error} {backlog}"
        return ComponentHealth("warn", summary, last_sent)
    if not count:
        return ComponentHealth("good", "No webhook is active.", last_sent)
    # A tenant's broken endpoint is no fault of the installation's.
    tenant_failures = failing.count()
    suffix = f", {tenant_failures} failing at the tenant's end" if tenant_failures else ""
    return ComponentHealth("good", f"{count} active{suffix}. {backlog}", last_sent)


def _get_last_success_time(deliveries: QuerySet[Delivery]) -> datetime | None:
    result = deliveries.filter(state=State.DELIVERED).aggregate(last=Max("last_attempt_at"))
    last: datetime | None = result["last"]
    return last


def _is_overdue(deliveries: QuerySet[Delivery]) -> bool:
    """Returns whether sending has stalled, and is not merely waiting behind a slow delivery."""
    cutoff = timezone.now() - _OVERDUE_AFTER
    late = deliveries.filter(next_attempt_at__lt=cutoff).exists()
    return late and not deliveries.filter(last_attempt_at__gt=cutoff).exists()


def _format_backlog(count: int) -> str:
    if not count:
        return "Nothing is waiting."
    return f"{count} message{pluralize(count)} wait{pluralize(count, 's,')} to be sent."
