"""Pauses a webhook automatically when its receiver is gone or its owner has lost access."""

from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.policy import Action, allowed_actions
from chandlery.core.audit.models import AuditEvent
from chandlery.core.audit.record import AuditOrigin, audit_action
from console.notifications.access_messages import WEBHOOK_PAUSE_ACTION
from console.notifications.models import Webhook


def pause_webhook(hook: Webhook, reason: str) -> None:
    if hook.update_if_url_unchanged(paused=True):
        origin = AuditOrigin("console", AuditEvent.Source.CONSOLE)
        with audit_action(origin, WEBHOOK_PAUSE_ACTION, _get_namespace(hook), hook.name) as entry:
            entry.uid, entry.detail = hook.uid, {"message": reason}
            entry.record_change({"paused": False}, {"paused": True})


def get_orphan_reason(hook: Webhook) -> str:
    """Returns why the webhook's owner may no longer receive its events, or an empty string."""
    owner, action = hook.owner, Action.MANAGE if hook.project else Action.ADMINISTER
    if owner is None or (
        owner.is_active and action in allowed_actions(Actor(owner), _get_namespace(hook))
    ):
        return ""
    return f"{owner.email} chose this webhook's URL, and may no longer manage it."


def pause_if_orphaned(hook: Webhook) -> bool:
    if reason := get_orphan_reason(hook):
        pause_webhook(hook, reason)
    return bool(reason)


def pause_orphaned_by(email: str) -> None:
    for hook in Webhook.objects.filter(owner__email=email, paused=False):
        pause_if_orphaned(hook)


def _get_namespace(hook: Webhook) -> str:
    return hook.project.namespace if hook.project else ""
