"""Creates, changes and deletes webhooks. URLs and secrets never go into the audit record."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from uuid import UUID

from django.db import transaction
from django.shortcuts import get_object_or_404
from django.utils import timezone

from chandlery.contract.errors import refusal
from chandlery.contract.meta import Json
from chandlery.contract.names import digest
from chandlery.contract.reasons import Reason
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.encryption import encrypt
from chandlery.core.accounts.models import Project
from chandlery.core.accounts.outbound_urls import URL_FIELD, validate_outbound_url
from chandlery.core.audit.models import AuditEvent
from chandlery.core.audit.record import AuditEntry, audit_action
from chandlery.core.db.locks import named_lock
from console.notifications import auto_pause, event_messages
from console.notifications.channels.webhook import generate_signing_secret
from console.notifications.commands.deliveries import retry_now
from console.notifications.models import Delivery, Webhook
from console.notifications.scope import WebhookScope

MAX_WEBHOOKS = 10
MAX_MANUAL_CALLS_PER_MINUTE = 10
_RETRY_ACTION = "webhook.retry"


@dataclass(frozen=True)
class WebhookInput:
    name: str
    url: str = field(repr=False)
    """The new URL. An empty string keeps the current one."""
    format: str
    topics: list[str]


def create(actor: Actor, namespace: str, settings: WebhookInput, request_key: str) -> Webhook:
    scope = WebhookScope.for_change(actor, namespace)
    # Derived from the idempotency key, so that a resubmitted form finds the same webhook.
    uid = digest(f"{actor.user.identity}/{namespace}/{request_key}", 16)
    action = audit_action(actor.origin, "webhook.create", namespace, settings.name)
    with _scope_lock(namespace), action as entry:
        entry.uid = uid
        if existing := scope.webhooks.filter(uid=uid).first():
            entry.detail = {"repeated": True}
            return existing
        validate_outbound_url(scope.project, settings.url)
        if scope.webhooks.count() >= MAX_WEBHOOKS:
            message = f"The limit is {MAX_WEBHOOKS} webhooks. Delete one first."
            raise refusal(Reason.INVALID_INPUT, message)
        hook = Webhook.objects.create(
            uid=uid,
            project=scope.project,
            name=settings.name,
            encrypted_url=encrypt(settings.url),
            owner=actor.user,
            format=settings.format,
            topics=settings.topics,
            encrypted_secret=encrypt(generate_signing_secret()),
            secret_request_key=request_key,
        )
        entry.record_change({}, _audit_fields(hook))
    return hook


def edit(actor: Actor, namespace: str, uid: str, settings: WebhookInput) -> None:
    with _audited_change(actor, namespace, uid, "webhook.edit") as (scope, hook, entry):
        before, new_url = _audit_fields(hook), bool(settings.url)
        if new_url:
            validate_outbound_url(scope.project, settings.url)
            hook.encrypted_url, hook.owner = encrypt(settings.url), actor.user
            hook.last_error, hook.last_attempt_at = "", None
        hook.name, hook.format, hook.topics = settings.name, settings.format, settings.topics
        hook.save()
        replaced = {URL_FIELD: "replaced"} if new_url else {}
        entry.record_change(before, _audit_fields(hook) | replaced)


def set_paused(actor: Actor, namespace: str, uid: str, *, paused: bool) -> None:
    action = "webhook.pause" if paused else "webhook.resume"
    with _audited_change(actor, namespace, uid, action) as (_, hook, entry):
        entry.record_change({"paused": hook.paused}, {"paused": paused})
        hook.paused = paused
        if not paused and auto_pause.get_orphan_reason(hook):
            hook.owner, entry.detail["owner"] = actor.user, actor.user.email
        hook.save()


def rotate_secret(actor: Actor, namespace: str, uid: str, request_key: str) -> None:
    with _audited_change(actor, namespace, uid, "webhook.rotate") as (_, hook, entry):
        if hook.secret_request_key == request_key:
            entry.detail = {"repeated": True}
            return
        hook.encrypted_previous_secret = hook.encrypted_secret
        hook.encrypted_secret = encrypt(generate_signing_secret())
        hook.secret_created_at, hook.secret_request_key = timezone.now(), request_key
        hook.save()


def delete(actor: Actor, namespace: str, uid: str) -> None:
    """Deletes a webhook. It is idempotent, since the form may be submitted twice."""
    if hook := WebhookScope.for_change(actor, namespace).webhooks.filter(uid=uid).first():
        with audit_action(actor.origin, "webhook.delete", namespace, hook.name) as entry:
            entry.uid = uid
            entry.record_change(_audit_fields(hook), {})
            with transaction.atomic():
                # Waits for whoever is adding a delivery, so that it is deleted too.
                for locked in Webhook.objects.select_for_update().filter(uid=uid):
                    locked.delete()


def send_test(actor: Actor, namespace: str, uid: str, request_key: str) -> None:
    action = event_messages.WEBHOOK_TEST_ACTION
    with _audited_change(actor, namespace, uid, action) as (scope, hook, entry):
        delivery_uid = UUID(digest(f"{uid}/{request_key}", 32))
        if hook.deliveries.filter(uid=delivery_uid).exists():
            entry.detail = {"repeated": True}
            return
        _check_manual_call_allowed(hook)
        path = scope.url("webhook", uid)
        notification = event_messages.build_test_event(str(actor.user), namespace, path)
        notification.project = scope.project
        notification.save()
        Delivery.objects.create(uid=delivery_uid, notification=notification, webhook=hook)


def retry(actor: Actor, namespace: str, uid: str, delivery_uid: UUID, attempts_seen: int) -> None:
    with _audited_change(actor, namespace, uid, _RETRY_ACTION) as (_, hook, entry):
        _check_manual_call_allowed(hook)
        entry.detail = retry_now(hook.deliveries.all(), delivery_uid, attempts_seen)


@contextmanager
def _audited_change(
    actor: Actor, namespace: str, uid: str, action: str
) -> Iterator[tuple[WebhookScope, Webhook, AuditEntry]]:
    scope = WebhookScope.for_change(actor, namespace)
    name = scope.get_webhook(uid).name
    with (
        _scope_lock(namespace),
        audit_action(actor.origin, action, namespace, name) as entry,
        transaction.atomic(),
    ):
        entry.uid = uid
        # Lock the project first, like the fan-out and project deletion, to avoid a deadlock.
        Project.objects.select_for_update(no_key=True).filter(namespace=namespace).first()
        yield scope, get_object_or_404(scope.webhooks.select_for_update(), uid=uid), entry


def _scope_lock(namespace: str) -> AbstractContextManager[None]:
    """Returns the lock under which a scope's webhooks, and their manual calls, are counted."""
    return named_lock(f"webhooks-{namespace}")


def _audit_fields(hook: Webhook) -> Json:
    return {"name": hook.name, "format": hook.format, "topics": hook.topics}


def _check_manual_call_allowed(hook: Webhook) -> None:
    if hook.paused:
        raise refusal(Reason.INVALID_INPUT, "This webhook is paused. Resume it first.")
    recent = AuditEvent.objects.filter(
        uid=hook.uid,
        action__in=(event_messages.WEBHOOK_TEST_ACTION, _RETRY_ACTION),
        outcome=AuditEvent.Outcome.DONE,
        at__gt=timezone.now() - timedelta(minutes=1),
    )
    if recent.count() >= MAX_MANUAL_CALLS_PER_MINUTE:
        message = (
            f"A webhook takes {MAX_MANUAL_CALLS_PER_MINUTE} tests and retries a minute. "
            "Wait a moment, and try again."
        )
        raise refusal(Reason.INVALID_INPUT, message)
