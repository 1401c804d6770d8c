"""Builds the notifications for a data plane's checks, such as that of its disk space."""

from collections.abc import Callable

from django.urls import reverse

from chandlery.contract.kinds.data_plane import CheckState
from chandlery.contract.names import digest
from chandlery.core.audit.models import AuditEvent
from chandlery.core.mirror.history import CHECK_ACTIONS
from console.notifications.models import NotificationEvent
from console.notifications.topics import Topic

_TYPES = {
    CHECK_ACTIONS[CheckState.WARNING]: "warning",
    CHECK_ACTIONS[CheckState.CRITICAL]: "critical",
    CHECK_ACTIONS[CheckState.OK]: "recovered",
}


def _build_check_changed(event: AuditEvent) -> NotificationEvent:
    kind, detail, path = _TYPES[event.action], event.detail, reverse("support:status")
    check = {"name": detail["check"], "uid": digest(f"{event.uid}/{detail['check']}")}
    return NotificationEvent(
        event=event,
        at=event.at,
        topic=Topic.DATA_PLANE,
        type=f"plane.{kind}",
        subject=f"{kind.title()}: {detail['title']} on the data plane {event.name}"[:200],
        text=detail["message"],
        path=path,
        staff_path=path,
        data={"project": None, "plane": {"name": event.name, "uid": event.uid}, "check": check},
    )


BUILDERS_BY_ACTION: dict[str, Callable[[AuditEvent], NotificationEvent | None]] = dict.fromkeys(
    _TYPES, _build_check_changed
)
