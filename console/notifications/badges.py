"""Chooses the badges for notifications, deliveries and webhooks."""

from chandlery.core.ui.badges import Badge
from console.notifications.event_messages import WEBHOOK_TEST_ACTION
from console.notifications.models import Delivery, NotificationEvent, Webhook

State = Delivery.State

_EVENT_BADGES = {
    "operation.waiting": Badge("Waiting", "inbox", "busy"),
    "operation.expiring": Badge("Expiring", "hourglass", "warn"),
    "operation.approved": Badge("Approved", "thumbs-up", "good"),
    "operation.rejected": Badge("Rejected", "circle-x", "bad"),
    "operation.withdrawn": Badge("Withdrawn", "ban", "muted"),
    "operation.rescheduled": Badge("Rescheduled", "calendar-clock", "busy"),
    "operation.consent-asked": Badge("Needs consent", "calendar-clock", "warn"),
    "operation.consented": Badge("Agreed", "thumbs-up", "good"),
    "operation.expired": Badge("Expired", "timer-off", "muted"),
    "operation.commented": Badge("Comment", "message-square", "busy"),
    "operation.finished": Badge("Finished", "circle-check", "good"),
    "operation.failed": Badge("Failed", "octagon-alert", "bad"),
    "service.degraded": Badge("Degraded", "triangle-alert", "warn"),
    "backup.failed": Badge("Failed", "database-backup", "bad"),
    "drill.failed": Badge("Failed", "database-backup", "bad"),
    "service.near-limit": Badge("Near a limit", "gauge", "warn"),
    "service.blocked": Badge("Blocked", "hard-drive", "bad"),
    "service.unblocked": Badge("Unblocked", "circle-check", "good"),
    "service.recovered": Badge("Recovered", "history", "warn"),
    "registry.removals-held": Badge("Held", "hand", "warn"),
    "registry.sync-failing": Badge("Failing", "octagon-alert", "bad"),
    "plane.warning": Badge("Warning", "triangle-alert", "warn"),
    "plane.critical": Badge("Critical", "octagon-alert", "bad"),
    "plane.recovered": Badge("Recovered", "circle-check", "good"),
    "token.expiring": Badge("Expiring", "key-round", "warn"),
    "kubeconfig.expiring": Badge("Expiring", "key-round", "warn"),
    "webhook.paused": Badge("Paused", "pause", "warn"),
    WEBHOOK_TEST_ACTION: Badge("Test", "send", "muted"),
}
_DEFAULT_EVENT_BADGE = Badge("Notification", "bell", "muted")
_DELIVERY_BADGES: dict[str, Badge] = {
    State.WAITING: Badge("Queued", "clock", "muted"),
    State.SENDING: Badge("Sending", "loader-circle", "busy"),
    State.DELIVERED: Badge("Delivered", "circle-check", "good"),
    State.FAILED: Badge("Failed", "octagon-alert", "bad"),
    State.DROPPED: Badge("Not sent", "ban", "muted"),
}


def get_event_badge(notification: NotificationEvent) -> Badge:
    return _EVENT_BADGES.get(notification.type, _DEFAULT_EVENT_BADGE)


def get_delivery_badge(delivery: Delivery) -> Badge:
    if delivery.state == State.WAITING and delivery.can_retry:
        return Badge("Will retry", "rotate-cw", "warn")
    return _DELIVERY_BADGES[delivery.state]


def get_webhook_badge(hook: Webhook) -> Badge:
    if hook.paused:
        return Badge("Paused", "pause", "muted")
    if hook.last_error:
        return Badge("Failing", "triangle-alert", "warn")
    return Badge("Active", "circle-check", "good")
