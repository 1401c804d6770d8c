"""Pauses a webhook on the console's own account: its receiver is gone, or its owner is."""

from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.policy import Action, allowed
from chandlery.core.audit.models import Event
from chandlery.core.audit.record import Origin, audited
from console.notifications.access_wording import WEBHOOK_PAUSE
from console.notifications.models import Webhook


def pause(hook: Webhook, why: str) -> None:
    if hook.update_if_url_unchanged(paused=True):
        origin = Origin("console", Event.Source.CONSOLE)
        with audited(origin, WEBHOOK_PAUSE, _namespace(hook), hook.name) as entry:
            entry.uid, entry.detail = hook.uid, {"message": why}
            entry.record_change({"paused": False}, {"paused": True})


def abandonment(hook: Webhook) -> str:
    """Says why the webhook's owner may no longer receive its events. Empty if they may."""
    owner, needed = hook.owner, Action.MANAGE if hook.project else Action.ADMINISTER
    if owner is None or (owner.is_active and needed in allowed(Actor(owner), _namespace(hook))):
        return ""
    return f"{owner.email} chose this webhook's URL, and may no longer manage it."


def pause_if_abandoned(hook: Webhook) -> bool:
    if why := abandonment(hook):
        pause(hook, why)
    return bool(why)


def pause_abandoned_by(email: str) -> None:
    for hook in Webhook.objects.filter(owner__email=email, paused=False):
        pause_if_abandoned(hook)


def _namespace(hook: Webhook) -> str:
    return hook.project.namespace if hook.project else ""
