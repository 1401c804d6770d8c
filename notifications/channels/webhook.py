"""Calls a webhook, signed as Standard Webhooks describes."""

import base64
import secrets
from datetime import datetime, timedelta
from http import HTTPStatus
from http.client import responses

import standardwebhooks
from django.conf import settings
from django.db import transaction
from django.utils import timezone

from accounts.reach import networks_for
from accounts.sealing import is_sealed
from adapters import guarded_http
from adapters.addresses import AddressRefused, Unreachable
from audit.models import Event
from audit.record import Origin, audited
from notifications.channels.bodies import body_for
from notifications.channels.outcome import Outcome
from notifications.models import Delivery, Webhook

State = Delivery.State
OLD_SECRET_SIGNS_FOR = timedelta(hours=24)


def new_secret() -> str:
    return f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"


def old_secret_ends_at(hook: Webhook) -> datetime | None:
    ends_at = hook.secret_made_at + OLD_SECRET_SIGNS_FOR
    return ends_at if hook.previous_secret and ends_at > timezone.now() else None


def send(delivery: Delivery, hook: Webhook) -> Outcome:
    if hook.paused:
        return Outcome(State.DROPPED, "The webhook was paused.")
    outcome = _call(delivery, hook)
    problem = "" if outcome.state is State.DELIVERED else outcome.words
    _update_unmoved(hook, last_attempt_at=timezone.now(), problem=problem)
    return outcome


def _update_unmoved(hook: Webhook, **values: object) -> bool:
    """What one URL answered says nothing of another that has replaced it meanwhile."""
    stored = Webhook.objects.filter(id=hook.id)
    with transaction.atomic():
        url = stored.select_for_update().values_list("url", flat=True).first()
        return url == hook.url and bool(stored.update(**values))


def _call(delivery: Delivery, hook: Webhook) -> Outcome:
    body, now = body_for(hook, delivery.news), timezone.now()
    keys = [hook.secret, *([hook.previous_secret] if old_secret_ends_at(hook) else [])]
    if is_sealed(hook.url):
        return Outcome(State.WAITING, "The console's key has changed. Enter the URL again.")
    if is_sealed(hook.secret):
        return Outcome(State.WAITING, "The console's key has changed. Rotate the signing secret.")
    headers = {
        "Content-Type": "application/json",
        "User-Agent": "Chandlery",
        "webhook-id": delivery.message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(
            standardwebhooks.Webhook(key).sign(delivery.message_id, now, body.decode())
            for key in keys
            if not is_sealed(key)
        ),
    }
    try:
        answer = guarded_http.post(
            hook.url, body, headers, networks_for(hook.project), settings.WEBHOOK_TIMEOUT_SECONDS
        )
    except AddressRefused as error:
        return Outcome(State.FAILED, str(error))
    except Unreachable as error:
        return Outcome(State.WAITING, str(error))
    words = f"It answered {answer.status} {responses.get(answer.status, '')}".strip() + "."
    if 200 <= answer.status < 300:
        return Outcome(State.DELIVERED, words)
    if answer.status == HTTPStatus.GONE:
        _pause(hook, words)
        return Outcome(State.FAILED, f"{words} That pauses a webhook.")
    if 300 <= answer.status < 400:
        words += " Redirects are not followed: enter the final URL."
    return Outcome(State.WAITING, words, answer.retry_after_seconds)


def _pause(hook: Webhook, why: str) -> None:
    if _update_unmoved(hook, paused=True):
        origin = Origin("console", Event.Door.CONSOLE)
        namespace = hook.project.namespace if hook.project else ""
        with audited(origin, "webhook.pause", namespace, hook.name) as entry:
            entry.uid, entry.detail = hook.uid, {"message": why}
            entry.changed({"paused": False}, {"paused": True})
