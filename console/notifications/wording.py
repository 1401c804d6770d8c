"""Which audit events are news, and how each is put."""

from collections.abc import Callable
from datetime import datetime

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
from chandlery.contract.rules.schedules import show_time
from chandlery.core.accounts.queries import name_of
from chandlery.core.audit.models import Event
from chandlery.core.audit.queries import actors_of, requester_of
from chandlery.core.mirror.history import (
    CONSENT_ASKED,
    CONSENTED,
    REMOVALS_HELD,
    RESCHEDULED,
    SYNC_FAILING,
    UNNAMED_PROVIDER,
    WITHDRAWN,
    decision_action,
    phase_action,
)
from console.notifications import access_wording
from console.notifications.models import News
from console.notifications.topics import Topic

COMMENT = "operation.comment"
EXPIRING = "operation.expiring"
TEST = "webhook.test"
_MAX_SUBJECT_LENGTH = 200
_OF_THE_SCHEDULE = {
    RESCHEDULED: ("Rescheduled", "set “{title}” to start on {when}."),
    CONSENT_ASKED: (
        "Your consent is needed",
        "asks to run “{title}” on {when}, outside the maintenance window."
        " It starts then only if you agree on the request's page.",
    ),
    CONSENTED: ("Time agreed", "agreed to run “{title}” on {when}."),
}


def news_of(event: Event) -> News | None:
    word = _WORDINGS.get(event.action)
    return word(event) if word and event.outcome == Event.Outcome.DONE else None


def trial(sender: str, namespace: str, path: str) -> News:
    return News(
        type=TEST,
        at=timezone.now(),
        subject="Test from Chandlery",
        text=f"{_one_line(sender, MAX_DISPLAY_NAME_LENGTH)} sent this to try the webhook.",
        path=path,
        staff_path=path,
        data={"project": namespace or None},
    )


def _one_line(text: str, length: int) -> str:
    visible = "".join(each if each.isprintable() else " " for each in text)
    return Truncator(" ".join(visible.split())).chars(length)


def _said(event: Event, key: str) -> str:
    """What kubectl wrote was not held to a form's limits."""
    return Truncator(event.detail.get(key) or "").chars(MAX_NOTE_LENGTH)


def _person(subject: str, unknown: str) -> str:
    return _one_line(name_of(subject, unknown), MAX_DISPLAY_NAME_LENGTH)


def _place(event: Event) -> str:
    """A manifest may name any text as its service, and a subject holds no free text."""
    service = event.detail["service"]
    return f"{event.namespace}/{service if is_dns_label(service) else event.name}"


def _news(event: Event, topic: Topic, type_: str, subject: str, text: str, **data: object) -> News:
    service = {"name": event.detail["service"], "uid": event.service_uid}
    return _in_project(event, topic, type_, subject, text, service=service, **data)


def _in_project(
    event: Event, topic: Topic, type_: str, subject: str, text: str, **data: object
) -> News:
    return News(
        event=event,
        at=event.at,
        topic=topic,
        type=type_,
        subject=_one_line(subject, _MAX_SUBJECT_LENGTH),
        text=text,
        data={"project": event.namespace, **data},
    )


def _of_operation(
    event: Event, topic: Topic, what: str, lead: str, text: str, quote: str = "", **data: object
) -> News:
    detail, where = event.detail, [event.namespace, event.name]
    operation: Json = {
        "name": event.name,
        "uid": event.uid,
        "type": detail["type"],
        "title": detail["title"],
        "requestedBy": _person(requester_of(event), "") or None,
    }
    subject = f"{lead}: {detail['type']} of {_place(event)}"
    news = _news(event, topic, f"operation.{what}", subject, text, operation=operation, **data)
    news.quote, news.path = quote, reverse("services:operation", args=where)
    at_the_desk = topic in (Topic.WAITING, Topic.EXPIRING, Topic.COMMENT)
    news.staff_path = reverse("approvals:review", args=where) if at_the_desk else news.path
    return news


def _cause(event: Event) -> Json:
    return {"reason": event.detail.get("reason", ""), "message": _said(event, "message")}


def _waiting(event: Event) -> News:
    who, why = _person(requester_of(event), "A project member"), _said(event, "why")
    text = f"{who} asks for “{event.detail['title']}”."
    if event.detail.get("reason") == Reason.APPROVAL_LAPSED:
        text = f"{text} {_said(event, 'message')}"
    return _of_operation(event, Topic.WAITING, "waiting", "Approval needed", text, why, note=why)


def _expiring(event: Event) -> News:
    title, expires = event.detail["title"], event.detail["expiresAt"]
    when = f"{datetime.fromisoformat(expires):%a %d %b at %H:%M} UTC"
    text = f"“{title}” expires on {when}, unless a provider decides it first."
    return _of_operation(
        event, Topic.EXPIRING, "expiring", "About to expire", text, expiresAt=expires
    )


def _decided(event: Event) -> News:
    decision = event.action.rpartition(".")[2]
    who, note = _person(actors_of([event])[0], ""), _said(event, "note")
    later = event.detail.get("window") == ExecutionWindow.NEXT_PLAN_WINDOW
    when = " for the next maintenance window" if later and decision == Decision.APPROVED else ""
    decider = who.capitalize() if who == UNNAMED_PROVIDER else who
    text = f"{decider} {decision} “{event.detail['title']}”{when}."
    return _of_operation(
        event, Topic.DECIDED, decision, decision.title(), text, note, decidedBy=who, note=note
    )


def _withdrawn(event: Event) -> News:
    who = _person(actors_of([event])[0], "")
    note = _said(event, "note")
    lead, verb = ("Cancelled", "cancelled") if note else ("Withdrawn", "withdrew")
    text = f"{who[:1].upper()}{who[1:]} {verb} “{event.detail['title']}”."
    return _of_operation(
        event, Topic.DECIDED, "withdrawn", lead, text, note, withdrawnBy=who, note=note
    )


def _rescheduled(event: Event) -> News:
    lead, sentence = _OF_THE_SCHEDULE[event.action]
    who, note, run_at = _person(event.actor, ""), _said(event, "note"), event.detail["runAt"]
    when = show_time(datetime.fromisoformat(run_at))
    text = f"{who[:1].upper()}{who[1:]} {sentence.format(title=event.detail['title'], when=when)}"
    what = event.action.removeprefix("operation.")
    return _of_operation(
        event, Topic.DECIDED, what, lead, text, note, by=who, runAt=run_at, note=note
    )


def _commented(event: Event) -> News:
    who, said = _person(event.detail["author"], event.actor), _said(event, "text")
    text = f"{who} wrote on “{event.detail['title']}”."
    return _of_operation(
        event, Topic.COMMENT, "commented", "New comment", text, said, author=who, note=said
    )


def _ended(event: Event, topic: Topic, what: str, lead: str, verb: str) -> News:
    text = f"“{event.detail['title']}” {verb}. {_said(event, 'message')}".strip()
    news = _of_operation(event, topic, what, lead, text, **_cause(event))
    news.matter = _backups_of(event) if event.detail.get("reason") == Reason.BACKUP_FAILED else ""
    return news


def _refused(event: Event) -> News | None:
    match event.detail.get("reason"):
        case Reason.APPROVAL_DENIED:
            return None  # The decision itself was the news.
        case Reason.APPROVAL_EXPIRED:
            return _ended(event, Topic.DECIDED, "expired", "Expired", "will not run")
    return _ended(event, Topic.FAILED, "failed", "Could not start", "could not start")


def _backups_of(event: Event) -> str:
    """One failed backup also fails its operation, and degrades its service."""
    return f"{event.service_uid}/backup"


def _degraded(event: Event) -> News:
    phase, cause = event.action.rpartition(".")[2], _cause(event)
    subject, text = f"Service {phase.lower()}: {_place(event)}", cause["message"] or f"{phase}."
    news = _news(event, Topic.DEGRADED, "service.degraded", subject, text, phase=phase, **cause)
    news.path = news.staff_path = reverse("services:detail", args=[event.namespace, event.name])
    of_backups = phase == ServicePhase.DEGRADED and cause["reason"] == Reason.BACKUP_FAILED
    news.matter = _backups_of(event) if of_backups else f"{event.service_uid}/{phase}"
    return news


def _backup_failed(event: Event) -> News:
    message, service = _said(event, "message"), event.detail["service"]
    news = _news(
        event,
        Topic.BACKUP_FAILED,
        "backup.failed",
        f"Backup failed: {_place(event)}",
        f"The backup {event.name} failed. {message}".strip(),
        backup={"name": event.name, "uid": event.uid, "origin": event.detail["origin"]},
        message=message,
    )
    news.path = news.staff_path = reverse("services:backups", args=[event.namespace, service])
    news.matter = _backups_of(event)
    return news


def _drill_failed(event: Event) -> News:
    cause, subject = _cause(event), f"Restore drill failed: {_place(event)}"
    news = _news(event, Topic.BACKUP_FAILED, "drill.failed", subject, cause["message"], **cause)
    news.path = news.staff_path = reverse("services:backups", args=[event.namespace, event.name])
    return news


def _near_limit(event: Event) -> News:
    message, subject = _said(event, "message"), f"Nearing a limit: {_place(event)}"
    news = _news(event, Topic.NEAR_LIMIT, "service.near-limit", subject, message, message=message)
    news.path = news.staff_path = reverse("services:metrics", args=[event.namespace, event.name])
    news.matter = f"{event.service_uid}/{digest(message)}"
    return news


def _of_registry(event: Event, what: str, lead: str, outcome: str, **data: object) -> News:
    subject, text = (
        f"{lead}: {event.namespace}/{event.name}",
        f"{outcome} {_said(event, 'message')}",
    )
    registry = {"name": event.name, "uid": event.uid}
    news = _in_project(
        event, Topic.REGISTRY, f"registry.{what}", subject, text, registry=registry, **data
    )
    news.path = news.staff_path = reverse("registries:detail", args=[event.namespace, event.name])
    return news


def _removals_held(event: Event) -> News:
    counts = {key: event.detail[key] for key in ("count", "of")}
    outcome = "Nothing is removed until a project admin confirms it."
    return _of_registry(event, "removals-held", "Removals held", outcome, **counts)


def _sync_failing(event: Event) -> News:
    outcome = "Its tenants stay as they are while this lasts."
    news = _of_registry(event, "sync-failing", "Sync failing", outcome, **_cause(event))
    # A server that comes and goes would otherwise mail at every other sync.
    news.matter = f"{event.uid}/failing"
    return news


_WORDINGS: dict[str, Callable[[Event], News | None]] = {
    phase_action("operation", Phase.AWAITING_APPROVAL): _waiting,
    EXPIRING: _expiring,
    **{decision_action(decision): _decided for decision in Decision},
    WITHDRAWN: _withdrawn,
    **dict.fromkeys(_OF_THE_SCHEDULE, _rescheduled),
    COMMENT: _commented,
    phase_action("operation", Phase.SUCCEEDED): lambda event: _ended(
        event, Topic.FINISHED, "finished", "Finished", "has finished"
    ),
    phase_action("operation", Phase.FAILED): lambda event: _ended(
        event, Topic.FAILED, "failed", "Failed", "failed"
    ),
    phase_action("operation", Phase.REJECTED): _refused,
    **{
        phase_action("service", phase): _degraded
        for phase in (ServicePhase.DEGRADED, ServicePhase.FAILED, ServicePhase.FROZEN)
    },
    phase_action("backup", BackupPhase.FAILED): _backup_failed,
    f"service.trouble.{ServiceCondition.RESTORE_PROVEN}": _drill_failed,
    f"service.event.{Reason.NEAR_LIMIT}": _near_limit,
    REMOVALS_HELD: _removals_held,
    SYNC_FAILING: _sync_failing,
    **access_wording.WORDINGS,
}
