"""Decides which audit events cause a notification, and writes its text."""

from collections.abc import Callable
from datetime import datetime

from django.db.models import Max
from django.urls import reverse
from django.utils import timezone
from django.utils.text import Truncator

from chandlery.contract.kinds.backup import BackupPhase
from chandlery.contract.kinds.operation import Decision, ExecutionWindow
from chandlery.contract.kinds.operation import OperationPhase as Phase
from chandlery.contract.kinds.service_status import ServiceCondition, ServicePhase
from chandlery.contract.meta import Json
from chandlery.contract.names import MAX_DISPLAY_NAME_LENGTH, MAX_NOTE_LENGTH, digest, is_dns_label
from chandlery.contract.reasons import Reason
from chandlery.contract.rules import storage_blocks
from chandlery.contract.rules.schedules import format_time
from chandlery.core.accounts.queries import subject_display_name
from chandlery.core.audit.models import AuditEvent
from chandlery.core.audit.queries import resolve_actors, resolve_requester
from chandlery.core.mirror import history
from console.notifications import access_messages, plane_messages
from console.notifications.models import Notice, NotificationEvent
from console.notifications.topics import Topic

COMMENT_ACTION = "operation.comment"
APPROVAL_EXPIRING_ACTION = "operation.expiring"
WEBHOOK_TEST_ACTION = "webhook.test"
_MAX_SUBJECT_LENGTH = 200
_SCHEDULE_MESSAGES = {
    history.RESCHEDULED_ACTION: ("Rescheduled", "set “{title}” to start on {when}."),
    history.CONSENT_ASKED_ACTION: (
        "Your consent is needed",
        "asks to run “{title}” on {when}, outside the maintenance window."
        " It starts then only if you agree on the request's page.",
    ),
    history.CONSENTED_ACTION: ("Time agreed", "agreed to run “{title}” on {when}."),
}
_LIMIT_HEADINGS = {
    f"service.event.{Reason.NEAR_LIMIT}": "Nearing a limit",
    f"service.event.{Reason.OUT_OF_MEMORY}": "Out of memory",
}
_DATA_MESSAGES = {
    f"service.event.{Reason.WRITES_BLOCKED}": ("service.blocked", "Writes are blocked"),
    f"service.event.{Reason.LOGINS_BLOCKED}": ("service.blocked", "Logins are blocked"),
    f"service.event.{Reason.WRITES_ALLOWED}": ("service.unblocked", "Writes are allowed again"),
    f"service.event.{Reason.RECOVERED}": ("service.recovered", "Recovered from backups"),
}


def build_notification_event(event: AuditEvent) -> NotificationEvent | None:
    build = _BUILDERS_BY_ACTION.get(event.action)
    return build(event) if build and event.outcome == AuditEvent.Outcome.DONE else None


def build_test_event(sender: str, namespace: str, path: str) -> NotificationEvent:
    return NotificationEvent(
        type=WEBHOOK_TEST_ACTION,
        at=timezone.now(),
        subject="Test from Chandlery",
        text=f"{_to_single_line(sender, MAX_DISPLAY_NAME_LENGTH)} sent this to try the webhook.",
        path=path,
        staff_path=path,
        data={"project": namespace or None},
    )


def _to_single_line(text: str, length: int) -> str:
    visible = "".join(char if char.isprintable() else " " for char in text)
    return Truncator(" ".join(visible.split())).chars(length)


def _get_detail_text(event: AuditEvent, key: str) -> str:
    """Returns a detail, truncated: text written with kubectl has passed no form's length limit."""
    return Truncator(event.detail.get(key) or "").chars(MAX_NOTE_LENGTH)


def _get_display_name(subject: str, unknown: str) -> str:
    return _to_single_line(subject_display_name(subject, unknown), MAX_DISPLAY_NAME_LENGTH)


def _format_service_path(event: AuditEvent) -> str:
    """Returns `namespace/service` for a subject line.

    A manifest may name any text as its service, so an invalid name is replaced by the event's.
    """
    service = event.detail["service"]
    return f"{event.namespace}/{service if is_dns_label(service) else event.name}"


def _build_service_event(
    event: AuditEvent, topic: Topic, type_: str, subject: str, text: str, path: str, **data: object
) -> NotificationEvent:
    service = {"name": event.detail["service"], "uid": event.service_uid}
    return _build_project_event(event, topic, type_, subject, text, path, service=service, **data)


def _build_project_event(
    event: AuditEvent, topic: Topic, type_: str, subject: str, text: str, path: str, **data: object
) -> NotificationEvent:
    return NotificationEvent(
        event=event,
        at=event.at,
        topic=topic,
        type=type_,
        subject=_to_single_line(subject, _MAX_SUBJECT_LENGTH),
        text=text,
        path=path,
        staff_path=path,
        data={"project": event.namespace, **data},
    )


def _build_operation_event(
    event: AuditEvent,
    topic: Topic,
    kind: str,
    heading: str,
    text: str,
    quote: str = "",
    **data: object,
) -> NotificationEvent:
    detail, args = event.detail, [event.namespace, event.name]
    operation: Json = {
        "name": event.name,
        "uid": event.uid,
        "type": detail["type"],
        "title": detail["title"],
        "requestedBy": _get_display_name(resolve_requester(event), "") or None,
    }
    subject = f"{heading}: {detail['type']} of {_format_service_path(event)}"
    path = reverse("services:operation", args=args)
    notification = _build_service_event(
        event, topic, f"operation.{kind}", subject, text, path, operation=operation, **data
    )
    notification.quote = quote
    if topic in (Topic.WAITING, Topic.EXPIRING, Topic.COMMENT):
        notification.staff_path = reverse("approvals:review", args=args)
    return notification


def _get_reason_and_message(event: AuditEvent) -> Json:
    return {"reason": event.detail.get("reason", ""), "message": _get_detail_text(event, "message")}


def _build_approval_needed(event: AuditEvent) -> NotificationEvent:
    who = _get_display_name(resolve_requester(event), "A project member")
    why = _get_detail_text(event, "why")
    text = f"{who} asks for “{event.detail['title']}”."
    if event.detail.get("reason") == Reason.APPROVAL_LAPSED:
        text = f"{text} {_get_detail_text(event, 'message')}"
    return _build_operation_event(
        event, Topic.WAITING, "waiting", "Approval needed", text, why, note=why
    )


def _build_approval_expiring(event: AuditEvent) -> NotificationEvent:
    title, expires = event.detail["title"], event.detail["expiresAt"]
    when = f"{datetime.fromisoformat(expires):%a %d %b at %H:%M} UTC"
    text = f"“{title}” expires on {when}, unless a provider decides it first."
    return _build_operation_event(
        event, Topic.EXPIRING, "expiring", "About to expire", text, expiresAt=expires
    )


def _build_decided(event: AuditEvent) -> NotificationEvent:
    decision = event.action.rpartition(".")[2]
    who, note = _get_display_name(resolve_actors([event])[0], ""), _get_detail_text(event, "note")
    later = event.detail.get("window") == ExecutionWindow.NEXT_PLAN_WINDOW
    when = " for the next maintenance window" if later and decision == Decision.APPROVED else ""
    decider = who.capitalize() if who == history.UNNAMED_PROVIDER else who
    text = f"{decider} {decision} “{event.detail['title']}”{when}."
    return _build_operation_event(
        event, Topic.DECIDED, decision, decision.title(), text, note, decidedBy=who, note=note
    )


def _build_withdrawn(event: AuditEvent) -> NotificationEvent:
    who = _get_display_name(resolve_actors([event])[0], "")
    note = _get_detail_text(event, "note")
    heading, verb = ("Cancelled", "cancelled") if note else ("Withdrawn", "withdrew")
    text = f"{who[:1].upper()}{who[1:]} {verb} “{event.detail['title']}”."
    return _build_operation_event(
        event, Topic.DECIDED, "withdrawn", heading, text, note, withdrawnBy=who, note=note
    )


def _build_rescheduled(event: AuditEvent) -> NotificationEvent:
    heading, sentence = _SCHEDULE_MESSAGES[event.action]
    who, note = _get_display_name(event.actor, ""), _get_detail_text(event, "note")
    run_at = event.detail["runAt"]
    when = format_time(datetime.fromisoformat(run_at))
    text = f"{who[:1].upper()}{who[1:]} {sentence.format(title=event.detail['title'], when=when)}"
    kind = event.action.removeprefix("operation.")
    return _build_operation_event(
        event, Topic.DECIDED, kind, heading, text, note, by=who, runAt=run_at, note=note
    )


def _build_commented(event: AuditEvent) -> NotificationEvent:
    who = _get_display_name(event.detail["author"], event.actor)
    comment = _get_detail_text(event, "text")
    text = f"{who} wrote on “{event.detail['title']}”."
    return _build_operation_event(
        event, Topic.COMMENT, "commented", "New comment", text, comment, author=who, note=comment
    )


def _build_operation_ended(
    event: AuditEvent, topic: Topic, kind: str, heading: str, verb: str
) -> NotificationEvent:
    text = f"“{event.detail['title']}” {verb}. {_get_detail_text(event, 'message')}".strip()
    cause = _get_reason_and_message(event)
    notification = _build_operation_event(event, topic, kind, heading, text, **cause)
    if cause["reason"] == Reason.BACKUP_FAILED:
        notification.deduplication_key = _backup_deduplication_key(event)
    return notification


def _build_operation_rejected(event: AuditEvent) -> NotificationEvent | None:
    if event.detail.get("reason") == Reason.APPROVAL_DENIED:
        return None  # The decision itself was the notification.
    if event.detail.get("reason") == Reason.APPROVAL_EXPIRED:
        return _build_operation_ended(event, Topic.DECIDED, "expired", "Expired", "will not run")
    return _build_operation_ended(
        event, Topic.FAILED, "failed", "Could not start", "could not start"
    )


def _backup_deduplication_key(event: AuditEvent) -> str:
    """Returns the key shared by a failed backup, its failed operation and its degraded service."""
    return f"{event.service_uid}/backup"


def _build_service_degraded(event: AuditEvent) -> NotificationEvent | None:
    phase, cause = event.action.rpartition(".")[2], _get_reason_and_message(event)
    if cause["reason"] in storage_blocks.CAUSES:
        return None  # The block has a notification of its own.
    subject = f"Service {phase.lower()}: {_format_service_path(event)}"
    text = cause["message"] or f"{phase}."
    path = reverse("services:detail", args=[event.namespace, event.name])
    notification = _build_service_event(
        event, Topic.DEGRADED, "service.degraded", subject, text, path, phase=phase, **cause
    )
    from_backup = phase == ServicePhase.DEGRADED and cause["reason"] == Reason.BACKUP_FAILED
    notification.deduplication_key = (
        _backup_deduplication_key(event) if from_backup else f"{event.service_uid}/{phase}"
    )
    return notification


def _build_backup_failed(event: AuditEvent) -> NotificationEvent:
    message, service = _get_detail_text(event, "message"), event.detail["service"]
    notification = _build_service_event(
        event,
        Topic.BACKUP_FAILED,
        "backup.failed",
        f"Backup failed: {_format_service_path(event)}",
        f"The backup {event.name} failed. {message}".strip(),
        reverse("services:backups", args=[event.namespace, service]),
        backup={"name": event.name, "uid": event.uid, "origin": event.detail["origin"]},
        message=message,
    )
    notification.deduplication_key = _backup_deduplication_key(event)
    return notification


def _build_drill_failed(event: AuditEvent) -> NotificationEvent:
    cause = _get_reason_and_message(event)
    subject = f"Restore drill failed: {_format_service_path(event)}"
    path = reverse("services:backups", args=[event.namespace, event.name])
    return _build_service_event(
        event, Topic.BACKUP_FAILED, "drill.failed", subject, cause["message"], path, **cause
    )


def _build_near_limit(event: AuditEvent) -> NotificationEvent:
    message = _get_detail_text(event, "message")
    subject = f"{_LIMIT_HEADINGS[event.action]}: {_format_service_path(event)}"
    path = reverse("services:metrics", args=[event.namespace, event.name])
    notification = _build_service_event(
        event, Topic.NEAR_LIMIT, "service.near-limit", subject, message, path, message=message
    )
    notification.deduplication_key = f"{event.service_uid}/{digest(message)}"
    return notification


def _build_data_event(event: AuditEvent) -> NotificationEvent:
    (kind, heading), message = _DATA_MESSAGES[event.action], _get_detail_text(event, "message")
    subject = f"{heading}: {_format_service_path(event)}"
    path = reverse("services:detail", args=[event.namespace, event.name])
    notification = _build_service_event(
        event, Topic.DEGRADED, kind, subject, message, path, message=message
    )
    release_key = notification.deduplication_key = f"{event.service_uid}/released"
    if kind == "service.blocked":
        # Whoever has heard that a block is over must hear of the next one, however soon it comes.
        told = Notice.objects.filter(notification__deduplication_key=release_key)
        last_release = told.aggregate(last=Max("notification__event"))["last"]
        notification.deduplication_key = f"{event.service_uid}/{heading}/{last_release}"
    return notification


def _build_registry_event(
    event: AuditEvent, kind: str, heading: str, outcome: str, **data: object
) -> NotificationEvent:
    subject = f"{heading}: {event.namespace}/{event.name}"
    text = f"{outcome} {_get_detail_text(event, 'message')}"
    registry = {"name": event.name, "uid": event.uid}
    path = reverse("registries:detail", args=[event.namespace, event.name])
    return _build_project_event(
        event, Topic.REGISTRY, f"registry.{kind}", subject, text, path, registry=registry, **data
    )


def _build_removals_held(event: AuditEvent) -> NotificationEvent:
    counts = {key: event.detail[key] for key in ("count", "of")}
    outcome = "Nothing is removed until a project admin confirms it."
    return _build_registry_event(event, "removals-held", "Removals held", outcome, **counts)


def _build_sync_failing(event: AuditEvent) -> NotificationEvent:
    outcome = "The registry's tenants stay as they are while this lasts."
    notification = _build_registry_event(
        event, "sync-failing", "Sync failing", outcome, **_get_reason_and_message(event)
    )
    # A flapping server would otherwise cause an email at every other sync.
    notification.deduplication_key = f"{event.uid}/failing"
    return notification


_BUILDERS_BY_ACTION: dict[str, Callable[[AuditEvent], NotificationEvent | None]] = {
    history.phase_action("operation", Phase.AWAITING_APPROVAL): _build_approval_needed,
    APPROVAL_EXPIRING_ACTION: _build_approval_expiring,
    **{history.decision_action(decision): _build_decided for decision in Decision},
    history.WITHDRAWN_ACTION: _build_withdrawn,
    **dict.fromkeys(_SCHEDULE_MESSAGES, _build_rescheduled),
    COMMENT_ACTION: _build_commented,
    history.phase_action("operation", Phase.SUCCEEDED): lambda event: _build_operation_ended(
        event, Topic.FINISHED, "finished", "Finished", "has finished"
    ),
    history.phase_action("operation", Phase.FAILED): lambda event: _build_operation_ended(
        event, Topic.FAILED, "failed", "Failed", "failed"
    ),
    history.phase_action("operation", Phase.REJECTED): _build_operation_rejected,
    **{
        history.phase_action("service", phase): _build_service_degraded
        for phase in (ServicePhase.DEGRADED, ServicePhase.FAILED, ServicePhase.FROZEN)
    },
    history.phase_action("backup", BackupPhase.FAILED): _build_backup_failed,
    f"service.trouble.{ServiceCondition.RESTORE_PROVEN}": _build_drill_failed,
    **dict.fromkeys(_LIMIT_HEADINGS, _build_near_limit),
    **dict.fromkeys(_DATA_MESSAGES, _build_data_event),
    history.REMOVALS_HELD_ACTION: _build_removals_held,
    history.SYNC_FAILING_ACTION: _build_sync_failing,
    **access_messages.BUILDERS_BY_ACTION,
    **plane_messages.BUILDERS_BY_ACTION,
}
