"""Builds the notifications for expiring tokens and kubeconfigs, and for paused webhooks."""

from collections.abc import Callable
from datetime import datetime

from django.urls import reverse

from chandlery.contract.names import digest
from chandlery.core.audit.models import AuditEvent
from console.notifications.models import NotificationEvent
from console.notifications.scope import WebhookScope
from console.notifications.topics import Topic

TOKEN_EXPIRING_ACTION = "token.expiring"  # noqa: S105
KUBECONFIG_EXPIRING_ACTION = "kubeconfig.expiring"
WEBHOOK_PAUSE_ACTION = "webhook.pause"


def _build_event(
    event: AuditEvent, topic: Topic, type_: str, subject: str, text: str, path: str
) -> NotificationEvent:
    return NotificationEvent(
        event=event,
        at=event.at,
        topic=topic,
        type=type_,
        subject=f"{subject}: {event.namespace}" if event.namespace else subject,
        text=text,
        path=path,
        staff_path=path,
        data={"project": event.namespace},
    )


def _build_expiry_event(
    event: AuditEvent, subject: str, credential: str, remedy: str, path: str
) -> NotificationEvent:
    expires_at = datetime.fromisoformat(event.detail["expiresAt"])
    text = f"{credential} expires on {expires_at:%a %d %b at %H:%M} UTC. {remedy}"
    notification = _build_event(event, Topic.CREDENTIALS, event.action, subject, text, path)
    notification.data["credential"] = {"uid": digest(str(event.transition))}
    return notification


def _build_token_expiring(event: AuditEvent) -> NotificationEvent:
    if event.namespace:
        owner, path = "The project's", reverse("people:project-tokens", args=[event.namespace])
    else:
        owner, path = "Your", reverse("people:tokens")
    remedy = "If it is still in use, create a new one and replace it before then."
    credential = f"{owner} token {event.name}"
    return _build_expiry_event(event, "API token about to expire", credential, remedy, path)


def _build_kubeconfig_expiring(event: AuditEvent) -> NotificationEvent:
    issued_at = datetime.fromisoformat(event.detail["issuedAt"])
    credential = f"The kubeconfig that you got on {issued_at:%d %b %Y}"
    remedy = "If it is still in use, download a new one and replace it before then."
    path = reverse("people:account")
    return _build_expiry_event(event, "Kubeconfig about to expire", credential, remedy, path)


def _build_webhook_paused(event: AuditEvent) -> NotificationEvent | None:
    if event.actor != "console":
        return None  # A person paused it on purpose.
    text = (
        f"The webhook “{event.name}” is paused. {event.detail['message']}"
        " It gets no events until someone checks its URL and resumes it."
    )
    path = WebhookScope.url_for_namespace(event.namespace, "webhook", event.uid)
    notification = _build_event(
        event, Topic.WEBHOOK_PAUSED, "webhook.paused", "Webhook paused", text, path
    )
    notification.data["webhook"] = {"name": event.name, "uid": event.uid}
    return notification


BUILDERS_BY_ACTION: dict[str, Callable[[AuditEvent], NotificationEvent | None]] = {
    TOKEN_EXPIRING_ACTION: _build_token_expiring,
    KUBECONFIG_EXPIRING_ACTION: _build_kubeconfig_expiring,
    WEBHOOK_PAUSE_ACTION: _build_webhook_paused,
}
