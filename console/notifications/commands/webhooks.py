"""Changes to webhooks. No URL and no secret goes into the audit record."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from chandlery.contract.errors import refusal
from chandlery.contract.meta import Json
from chandlery.contract.names import digest
from chandlery.contract.reasons import Reason
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.reach import URL, check_url
from chandlery.core.accounts.sealing import sealed
from chandlery.core.audit.models import Event
from chandlery.core.audit.record import Entry, audited
from console.notifications import pausing, wording
from console.notifications.channels.webhook import new_secret
from console.notifications.commands.deliveries import retry_now
from console.notifications.models import Delivery, Webhook
from console.notifications.scope import Scope

MOST_WEBHOOKS = 10
MOST_CALLS_BY_HAND_A_MINUTE = 10
_RETRY = "webhook.retry"


@dataclass(frozen=True)
class Settings:
    name: str
    url: str = field(repr=False)
    """Empty keeps the one that it has."""
    format: str
    topics: list[str]


def create(actor: Actor, namespace: str, settings: Settings, request_key: str) -> Webhook:
    scope = Scope.for_change(actor, namespace)
    # Named after its form, so that the form, sent again, meets its own first attempt.
    uid = digest(f"{actor.user.identity}/{namespace}/{request_key}", 16)
    action = audited(actor.origin, "webhook.create", namespace, settings.name)
    with action as entry, transaction.atomic():
        entry.uid = uid
        if first := scope.webhooks.filter(uid=uid).first():
            entry.detail = {"repeated": True}
            return first
        check_url(scope.project, settings.url)
        if scope.webhooks.count() >= MOST_WEBHOOKS:
            message = f"There are {MOST_WEBHOOKS} webhooks, which is the most. Delete one first."
            raise refusal(Reason.INVALID_INPUT, message)
        hook = Webhook.objects.create(
            uid=uid,
            project=scope.project,
            name=settings.name,
            sealed_url=sealed(settings.url),
            owner=actor.user,
            format=settings.format,
            topics=settings.topics,
            sealed_secret=sealed(new_secret()),
            secret_request=request_key,
        )
        entry.record_change({}, _shown(hook))
    return hook


def edit(actor: Actor, namespace: str, uid: str, settings: Settings) -> None:
    with _changing(actor, namespace, uid, "webhook.edit") as (scope, hook, entry):
        before, moved = _shown(hook), bool(settings.url)
        if moved:
            check_url(scope.project, settings.url)
            hook.sealed_url, hook.owner = sealed(settings.url), actor.user
            hook.problem, hook.last_attempt_at = "", None
        hook.name, hook.format, hook.topics = settings.name, settings.format, settings.topics
        hook.save()
        entry.record_change(before, _shown(hook) | ({URL: "replaced"} if moved else {}))


def set_paused(actor: Actor, namespace: str, uid: str, *, paused: bool) -> None:
    action = "webhook.pause" if paused else "webhook.resume"
    with _changing(actor, namespace, uid, action) as (_, hook, entry):
        entry.record_change({"paused": hook.paused}, {"paused": paused})
        hook.paused = paused
        if not paused and pausing.abandonment(hook):
            hook.owner, entry.detail["owner"] = actor.user, actor.user.email
        hook.save()


def rotate_secret(actor: Actor, namespace: str, uid: str, request_key: str) -> None:
    with _changing(actor, namespace, uid, "webhook.rotate") as (_, hook, entry):
        if hook.secret_request == request_key:
            entry.detail = {"repeated": True}
            return
        hook.sealed_previous_secret, hook.sealed_secret = hook.sealed_secret, sealed(new_secret())
        hook.secret_made_at, hook.secret_request = timezone.now(), request_key
        hook.save()


def delete(actor: Actor, namespace: str, uid: str) -> None:
    """One that is gone already stays gone, as when the form is sent twice."""
    if hook := Scope.for_change(actor, namespace).webhooks.filter(uid=uid).first():
        with audited(actor.origin, "webhook.delete", namespace, hook.name) as entry:
            entry.uid = uid
            entry.record_change(_shown(hook), {})
            hook.delete()


def send_test(actor: Actor, namespace: str, uid: str, request_key: str) -> None:
    with _changing(actor, namespace, uid, wording.TEST) as (scope, hook, entry):
        delivery_uid = UUID(digest(f"{uid}/{request_key}", 32))
        if hook.deliveries.filter(uid=delivery_uid).exists():
            entry.detail = {"repeated": True}
            return
        _check_call_by_hand(hook)
        news = wording.trial(str(actor.user), namespace, scope.url("webhook", uid))
        news.project = scope.project
        news.save()
        Delivery.objects.create(uid=delivery_uid, news=news, webhook=hook)


def retry(actor: Actor, namespace: str, uid: str, delivery_uid: UUID, attempts_seen: int) -> None:
    with _changing(actor, namespace, uid, _RETRY) as (_, hook, entry):
        _check_call_by_hand(hook)
        entry.detail = retry_now(hook.deliveries.all(), delivery_uid, attempts_seen)


@contextmanager
def _changing(
    actor: Actor, namespace: str, uid: str, action: str
) -> Iterator[tuple[Scope, Webhook, Entry]]:
    scope = Scope.for_change(actor, namespace)
    name = scope.get_webhook(uid).name
    with audited(actor.origin, action, namespace, name) as entry, transaction.atomic():
        entry.uid = uid
        # Read again, now that nobody else can write.
        yield scope, scope.get_webhook(uid), entry


def _shown(hook: Webhook) -> Json:
    return {"name": hook.name, "format": hook.format, "topics": hook.topics}


def _check_call_by_hand(hook: Webhook) -> None:
    if hook.paused:
        raise refusal(Reason.INVALID_INPUT, "This webhook is paused. Resume it first.")
    recent = Event.objects.filter(
        uid=hook.uid,
        action__in=(wording.TEST, _RETRY),
        outcome=Event.Outcome.DONE,
        at__gt=timezone.now() - timedelta(minutes=1),
    )
    if recent.count() >= MOST_CALLS_BY_HAND_A_MINUTE:
        message = (
            f"A webhook takes {MOST_CALLS_BY_HAND_A_MINUTE} tests and retries a minute. "
            "Wait a moment, and try again."
        )
        raise refusal(Reason.INVALID_INPUT, message)
