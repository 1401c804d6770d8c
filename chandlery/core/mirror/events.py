"""Copies the controller's Kubernetes Events, which expire within an hour, to the audit log."""

from django.db import connection

from chandlery.contract.meta import Json
from chandlery.contract.names import MANAGER, Label
from chandlery.core.audit.models import AuditEvent
from chandlery.core.mirror.history import CONTROLLER_ACTOR

LABEL_SELECTOR = f"{Label.MANAGED_BY}={MANAGER}"


class EventSink:
    """Receives watched Events. The audit log only grows, so removals and gaps are ignored."""

    def put(self, manifests: list[Json]) -> None:
        AuditEvent.objects.bulk_create(map(_to_audit_event, manifests), ignore_conflicts=True)

    def remove(self, manifest: Json) -> None: ...

    def prune(self, uids: set[str], listed_at: int) -> None: ...

    def mark_synced(self) -> None: ...

    def mark_interrupted(self, cause: str) -> None:
        connection.close_if_unusable_or_obsolete()


def _to_audit_event(event: Json) -> AuditEvent:
    metadata, involved = event["metadata"], event["involvedObject"]
    name, uid = involved.get("name", ""), involved.get("uid", "")
    return AuditEvent(
        at=metadata["creationTimestamp"],
        actor=CONTROLLER_ACTOR,
        source=AuditEvent.Source.CLUSTER,
        action=f"service.event.{event.get('reason', '')}"[:64],
        namespace=metadata["namespace"],
        name=name,
        uid=uid,
        service_uid=uid,
        detail={"service": name, "type": event.get("type"), "message": event.get("message", "")},
        # Not the event's UID: an Event may be created again after it expires.
        transition=f"{uid}/event/{metadata['name']}"[:160],
    )
