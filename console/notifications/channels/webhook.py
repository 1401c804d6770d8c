"""Calls a webhook, signed as Standard Webhooks describes."""

import base64
import secrets
from contextlib import suppress
from datetime import datetime, timedelta
from http import HTTPStatus
from http.client import responses

import standardwebhooks
from django.conf import settings
from django.utils import timezone

from chandlery.adapters import guarded_http
from chandlery.adapters.addresses import AddressRefusedError, HostUnreachableError
from chandlery.core.accounts.encryption import DecryptionError, decrypt
from chandlery.core.accounts.outbound_urls import allowed_networks
from console.notifications import auto_pause
from console.notifications.channels.outcome import DeliveryOutcome
from console.notifications.channels.payloads import build_webhook_body
from console.notifications.models import Delivery, Webhook

State = Delivery.State
OLD_SECRET_GRACE_PERIOD = timedelta(hours=24)


def generate_signing_secret() -> str:
    return f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"


def get_old_secret_expiry(hook: Webhook) -> datetime | None:
    ends_at = hook.secret_created_at + OLD_SECRET_GRACE_PERIOD
    return ends_at if hook.encrypted_previous_secret and ends_at > timezone.now() else None


def send(delivery: Delivery, hook: Webhook) -> DeliveryOutcome:
    if hook.paused:
        return DeliveryOutcome(State.DROPPED, "The webhook was paused.")
    if auto_pause.pause_if_orphaned(hook):
        return DeliveryOutcome(State.DROPPED, auto_pause.get_orphan_reason(hook))
    outcome = _post_webhook(delivery, hook)
    problem = "" if outcome.state is State.DELIVERED else outcome.message
    hook.update_if_url_unchanged(last_attempt_at=timezone.now(), last_error=problem)
    return outcome


def _signing_keys(hook: Webhook) -> list[str]:
    keys = [hook.secret]
    if get_old_secret_expiry(hook):
        # Rotation is the fix for an undecryptable secret, so the old one must not block sending.
        with suppress(DecryptionError):
            keys.append(decrypt(hook.encrypted_previous_secret))
    return keys


def _post_webhook(delivery: Delivery, hook: Webhook) -> DeliveryOutcome:
    body, now = build_webhook_body(hook, delivery.notification), timezone.now()
    try:
        url = hook.url
    except DecryptionError as error:
        return DeliveryOutcome(State.WAITING, f"{error} Or enter the URL again.")
    try:
        keys = _signing_keys(hook)
    except DecryptionError as error:
        return DeliveryOutcome(State.WAITING, f"{error} Or rotate the signing secret.")
    headers = {
        "Content-Type": "application/json",
        "User-Agent": "Chandlery",
        "webhook-id": delivery.message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(
            standardwebhooks.Webhook(key).sign(delivery.message_id, now, body.decode())
            for key in keys
        ),
    }
    try:
        response = guarded_http.post(
            url, body, headers, allowed_networks(hook.project), settings.WEBHOOK_TIMEOUT_SECONDS
        )
    except AddressRefusedError as error:
        return DeliveryOutcome(State.FAILED, str(error))
    except HostUnreachableError as error:
        return DeliveryOutcome(State.WAITING, str(error))
    status = f"{response.status} {responses.get(response.status, '')}".strip()
    message = f"The receiver answered {status}."
    if 200 <= response.status < 300:
        return DeliveryOutcome(State.DELIVERED, message)
    if response.status == HTTPStatus.GONE:
        auto_pause.pause_webhook(hook, message)
        return DeliveryOutcome(State.FAILED, f"{message} That pauses a webhook.")
    if 300 <= response.status < 400:
        message += " Redirects are not followed: enter the final URL."
    return DeliveryOutcome(State.WAITING, message, response.retry_after_seconds)
