"""Records an audit event when a request is about to expire, since the cluster emits none."""

from datetime import datetime, timedelta

from chandlery.contract.names import Annotation
from chandlery.contract.rules.operations import operation_title
from chandlery.contract.rules.queue import approval_expires_at
from chandlery.core.audit.models import AuditEvent
from chandlery.core.mirror.models import Operation, Service
from console.notifications.event_messages import APPROVAL_EXPIRING_ACTION

_MAX_WARNING_PERIOD = timedelta(hours=24)


def record_warnings(now: datetime) -> None:
    warned = AuditEvent.objects.filter(action=APPROVAL_EXPIRING_ACTION).values("uid")
    waiting = Operation.objects.filter(awaits_decision=True).exclude(uid__in=warned)
    services = Service.objects.filter(uid__in=waiting.values("service_uid"))
    pins = {row.uid: row.resource.status.pins for row in services}
    events = []
    for row in waiting:
        if pinned := pins.get(row.service_uid):
            expires_at = approval_expires_at(row.resource, pinned.plan)
            warning = min(_MAX_WARNING_PERIOD, (expires_at - row.created_at) / 4)
            if expires_at - warning <= now < expires_at:
                events.append(_build_warning_event(row, expires_at, now))
    AuditEvent.objects.bulk_create(events, ignore_conflicts=True)


def _build_warning_event(row: Operation, expires_at: datetime, now: datetime) -> AuditEvent:
    operation = row.resource
    return AuditEvent(
        at=now,
        actor="console",
        source=AuditEvent.Source.CLUSTER,
        action=APPROVAL_EXPIRING_ACTION,
        namespace=row.namespace,
        name=row.name,
        uid=row.uid,
        service_uid=row.service_uid,
        detail={
            "type": operation.spec.type,
            "title": operation_title(operation.spec),
            "service": row.service_name,
            "requestedBy": operation.annotation(Annotation.REQUESTED_BY),
            "expiresAt": expires_at.isoformat(),
        },
        transition=f"{row.uid}/expiring",
    )
