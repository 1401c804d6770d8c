"""Follows the audit record, and creates the notices and deliveries for each new event."""

import logging
import threading
import time
from datetime import timedelta

from django.db import OperationalError, transaction
from django.db.models import Q
from django.utils import timezone

from chandlery.contract.kinds.operation import FINAL_PHASES, Decision
from chandlery.core.accounts.models import Project
from chandlery.core.audit.committed import get_last_committed_id
from chandlery.core.audit.models import AuditEvent
from chandlery.core.mirror.history import WITHDRAWN_ACTION, decision_action, phase_action
from chandlery.core.mirror.models import Operation
from console.notifications import audience, auto_pause, event_messages
from console.notifications.models import AuditCursor, Delivery, Notice, NotificationEvent, Webhook
from console.notifications.topics import APPROVAL_TOPICS, MUTED, Topic

MAX_EVENT_AGE = timedelta(days=3)
DEDUPLICATION_WINDOW = timedelta(minutes=15)
RETENTION_PERIOD = timedelta(days=90)
_HEARTBEAT_INTERVAL = timedelta(seconds=10)
# Small, since on SQLite every other writer waits for the transaction.
_BATCH_SIZE = 25
_MAX_PAUSE_SECONDS = 0.2
_REQUEST_CLOSING_ACTIONS = {
    WITHDRAWN_ACTION,
    *map(decision_action, Decision),
    *(phase_action("operation", phase) for phase in FINAL_PHASES),
}
_ROLE_CHANGE_ACTIONS = {
    "member.set-role",
    "member.remove",
    "staff.set-role",
    "staff.remove",
    "user.deactivate",
}

logger = logging.getLogger(__name__)
_processing_lock = threading.Lock()


def process_new_events() -> None:
    """Processes each new audit event once. It goes by ID, as `at` may lie in the past."""
    cursor, _ = AuditCursor.objects.get_or_create(id=1)
    heartbeat_due = (
        cursor.heartbeat_at is None or timezone.now() - cursor.heartbeat_at > _HEARTBEAT_INTERVAL
    )
    if heartbeat_due or AuditEvent.objects.filter(id__gt=cursor.event_id).exists():
        _process_backlog()


def _process_backlog() -> None:
    """Processes batches with pauses between them, or other writers would starve on SQLite."""
    if not _processing_lock.acquire(blocking=False):
        return
    try:
        if (last_id := get_last_committed_id()) is None:
            return
        began = time.monotonic()
        while _process_batch(last_id) == _BATCH_SIZE:
            time.sleep(min((time.monotonic() - began) / 2, _MAX_PAUSE_SECONDS))
            began = time.monotonic()
    finally:
        _processing_lock.release()


def delete_old_notifications() -> None:
    old = NotificationEvent.objects.filter(at__lt=timezone.now() - RETENTION_PERIOD)
    while batch := list(old.values_list("id", flat=True)[:500]):
        NotificationEvent.objects.filter(id__in=batch).delete()


@transaction.atomic
def _process_batch(last_id: int) -> int:
    cursor = AuditCursor.objects.select_for_update().get(id=1)
    unread = AuditEvent.objects.filter(id__gt=cursor.event_id, id__lte=last_id)
    events = list(unread.order_by("id")[:_BATCH_SIZE])
    # Locked before their webhooks and notices, as when a project is deleted.
    in_batch = Project.objects.filter(namespace__in={event.namespace for event in events})
    projects = {project.namespace: project for project in in_batch.select_for_update(no_key=True)}
    for event in events:
        try:
            with transaction.atomic():
                _process_event(event, projects.get(event.namespace))
        except OperationalError:
            raise  # The database's fault, not the event's: it is read again.
        except Exception:
            logger.exception(
                "Skipped notifications for audit event %s, which is malformed.", event.id
            )
        cursor.event_id = event.id
    cursor.heartbeat_at = timezone.now()
    cursor.save()
    return len(events)


def _process_event(event: AuditEvent, project: Project | None) -> None:
    if event.action in _REQUEST_CLOSING_ACTIONS:
        notices = Notice.objects.filter(
            notification__event__uid=event.uid, notification__topic__in=APPROVAL_TOPICS
        )
        notices.update(read=True)
    if event.action in _ROLE_CHANGE_ACTIONS:
        auto_pause.pause_orphaned_by(event.name)
    notification = event_messages.build_notification_event(event)
    if notification is None or _is_too_old(notification, event):
        return
    notification.project = project
    notification.save()
    _create_notices_and_deliveries(notification, event)


def _is_too_old(notification: NotificationEvent, event: AuditEvent) -> bool:
    """Returns whether an event is too old to send, as when a new console reads an old cluster."""
    row = Operation.objects.filter(uid=event.uid).first()
    if row and row.awaits_decision and notification.topic in APPROVAL_TOPICS:
        return False
    # A decision carries no time of its own, but it came before its operation's end.
    is_decision = notification.topic == Topic.DECIDED
    ended = row.resource.status.completed_at if row and is_decision else None
    return timezone.now() - min(event.at, ended or event.at) > MAX_EVENT_AGE


def _create_notices_and_deliveries(notification: NotificationEvent, event: AuditEvent) -> None:
    earlier = NotificationEvent.objects.none()
    if notification.deduplication_key:
        earlier = NotificationEvent.objects.filter(
            deduplication_key=notification.deduplication_key,
            at__gt=notification.at - DEDUPLICATION_WINDOW,
        )
    earlier_notices = Notice.objects.filter(notification__in=earlier)
    notified = set(earlier_notices.values_list("recipient", flat=True))
    sent = list(Delivery.objects.filter(notification__in=earlier))
    mailed, called = {row.recipient_id for row in sent}, {row.webhook_id for row in sent}

    notices, deliveries = [], []
    for user in audience.list_recipients(notification, event):
        preference = audience.get_preferences(user).get(Topic(notification.topic), MUTED)
        if preference.bell and user.id not in notified:
            notices.append(Notice(notification=notification, recipient=user))
        if preference.mail and user.id not in mailed:
            deliveries.append(Delivery(notification=notification, recipient=user))
    hooks = Webhook.objects.filter(Q(project=None) | Q(project=notification.project), paused=False)
    # Locked, so that none is deleted before its delivery is committed.
    for hook in hooks.select_for_update(no_key=True):
        # Only chat messages are deduplicated. A program gets every event.
        repeat = hook.format == Webhook.Format.SLACK and hook.id in called
        if notification.topic in hook.topics and not repeat:
            deliveries.append(Delivery(notification=notification, webhook=hook))
    Notice.objects.bulk_create(notices)
    Delivery.objects.bulk_create(deliveries)
