"""Turns the state changes seen in the cluster into audit events, unique by UID and transition."""

from collections.abc import Iterator
from datetime import datetime

from django.utils import timezone

from chandlery.contract.kinds import TenantRegistry
from chandlery.contract.kinds.backup import BackupPhase
from chandlery.contract.kinds.data_plane import CheckState
from chandlery.contract.kinds.service_status import ServiceCondition, ServicePhase
from chandlery.contract.kinds.tenant_registry import READY
from chandlery.contract.meta import Condition, Json
from chandlery.contract.names import Annotation, digest
from chandlery.contract.reasons import Reason
from chandlery.contract.redaction import redact
from chandlery.contract.rules.deletion import will_retain_engine
from chandlery.contract.rules.operations import operation_title
from chandlery.contract.rules.timing import needs_consent
from chandlery.core.audit.models import AuditEvent
from chandlery.core.mirror.models import (
    Backup,
    DataPlane,
    MirroredObject,
    Operation,
    Registry,
    Service,
    ServiceOwnedObject,
)

CONTROLLER_ACTOR = "controller"
CLUSTER_ACTOR = "cluster"
UNNAMED_PROVIDER = "a provider"
UNNAMED_MEMBER = "a project member"
WITHDRAWN_ACTION = "operation.withdrawn"
RESCHEDULED_ACTION, CONSENT_ASKED_ACTION = "operation.rescheduled", "operation.consent-asked"
CONSENTED_ACTION = "operation.consented"
SERVICE_REMOVED_ACTION, ENGINE_RETAINED_KEY = "service.removed", "engineKept"
REMOVALS_HELD_ACTION = "registry.trouble.RemovalsHeld"
SYNC_FAILING_ACTION = "registry.trouble.SyncFailing"
CHECK_ACTIONS = {state: f"plane.check.{state}" for state in CheckState}
_UNEVALUATED_PHASES = (ServicePhase.PROVISIONING, ServicePhase.HIBERNATED, ServicePhase.DELETING)


def phase_action(subject: str, phase: str) -> str:
    return f"{subject}.phase.{phase}"


def decision_action(decision: str) -> str:
    return f"operation.decision.{decision}"


def transition_events(before: MirroredObject | None, after: MirroredObject) -> list[AuditEvent]:
    if isinstance(after, Service):
        return list(_service_events(before if isinstance(before, Service) else None, after))
    if isinstance(after, Operation):
        return list(_operation_events(before if isinstance(before, Operation) else None, after))
    if isinstance(after, Registry):
        return list(_registry_events(before if isinstance(before, Registry) else None, after))
    if isinstance(after, DataPlane):
        return list(_plane_events(before if isinstance(before, DataPlane) else None, after))
    return list(_backup_events(after)) if isinstance(after, Backup) else []


def _service_events(before: Service | None, row: Service) -> Iterator[AuditEvent]:
    yield from _spec_events(before, row)
    status = row.resource.status
    ready = status.condition(ServiceCondition.READY)
    unchanged = before and before.phase_since == row.phase_since and before.phase == row.phase
    if ready and status.phase == row.phase and not unchanged:
        detail = {"service": row.name, "reason": ready.reason, "message": ready.message}
        action, key = phase_action("service", row.phase), f"{row.phase}/{status.phase_since}"
        yield _build_event(row, CONTROLLER_ACTOR, action, detail, key, status.phase_since)
    # Record a condition when it starts to fail, and when it recovers.
    for type_ in set(before.failing_conditions if before else ()) ^ set(row.failing_conditions):
        condition = status.condition(type_)
        # A condition that this phase does not evaluate has not recovered.
        if condition and (type_ in row.failing_conditions or row.phase not in _UNEVALUATED_PHASES):
            at = condition.last_transition_time
            detail = {
                "service": row.name,
                "status": condition.status,
                "reason": condition.reason,
                "message": condition.message,
            }
            action = f"service.{'trouble' if type_ in row.failing_conditions else 'mended'}.{type_}"
            key = f"{type_}/{condition.status}/{at}"
            yield _build_event(row, CONTROLLER_ACTOR, action, detail, key, at)


def _spec_events(before: Service | None, row: Service) -> Iterator[AuditEvent]:
    """Yields spec changes from any source. That source's own event names the author."""
    spec = redact(row.manifest["spec"])
    if before is None and row.generation == 1:
        detail = {"after": spec}
        yield _build_event(row, CLUSTER_ACTOR, "service.created", detail, "spec/1", row.created_at)
    elif before and before.generation != row.generation:
        earlier = redact(before.manifest["spec"])
        if earlier != spec:
            detail, key = {"before": earlier, "after": spec}, f"spec/{row.generation}"
            yield _build_event(row, CLUSTER_ACTOR, "service.changed", detail, key)


def removal_event(row: Service) -> AuditEvent:
    detail = {
        "before": redact(row.manifest["spec"]),
        ENGINE_RETAINED_KEY: will_retain_engine(row.resource),
    }
    return _build_event(row, CLUSTER_ACTOR, SERVICE_REMOVED_ACTION, detail, "removed")


def _operation_events(before: Operation | None, row: Operation) -> Iterator[AuditEvent]:
    operation, status = row.resource, row.resource.status
    common = {
        "type": operation.spec.type,
        "title": operation_title(operation.spec),
        "service": row.service_name,
        "requestedBy": operation.annotation(Annotation.REQUESTED_BY),
        "why": operation.annotation(Annotation.REASON),
    }
    # After its approval has lapsed, an operation is decided again and passes its phases again.
    suffix = f"/{status.lapse.count}" if status.lapse else ""
    if row.decision and not (before and before.decision == row.decision):
        actor = operation.annotation(Annotation.DECIDED_BY) or UNNAMED_PROVIDER
        detail = common | {
            "note": operation.annotation(Annotation.DECISION_NOTE),
            "window": operation.annotation(Annotation.WINDOW),
        }
        if opens := operation.annotation(Annotation.APPROVED_WINDOW):
            detail["windowOpens"] = opens
        yield _build_event(row, actor, decision_action(row.decision), detail, f"decision{suffix}")
    yield from _schedule_events(before, row, common)
    if operation.withdrawn:
        note = operation.annotation(Annotation.CANCEL_NOTE)
        unnamed = UNNAMED_PROVIDER if note else UNNAMED_MEMBER
        actor = operation.annotation(Annotation.CANCELLED_BY) or unnamed
        detail = common | ({"note": note} if note else {})
        yield _build_event(row, actor, WITHDRAWN_ACTION, detail, "withdrawn")
    if row.phase and not (before and before.phase == row.phase):
        detail = common | {"reason": status.reason, "message": status.message}
        action, key = phase_action("operation", row.phase), row.phase + suffix
        yield _build_event(row, CONTROLLER_ACTOR, action, detail, key, status.phase_since)


def _schedule_events(
    before: Operation | None, row: Operation, common: Json
) -> Iterator[AuditEvent]:
    """Yields the time that a provider has set, and the project's consent to it."""
    operation = row.resource
    if (run_at := operation.run_at) is None:
        return
    time = operation.annotation(Annotation.RUN_AT)
    scheduler = operation.annotation(Annotation.SCHEDULED_BY) or UNNAMED_PROVIDER
    common = common | {"runAt": time, "scheduledBy": scheduler}
    if not (before and before.resource.run_at == run_at):
        service_row = Service.objects.filter(namespace=row.namespace, uid=row.service_uid).first()
        service = service_row.resource if service_row else None
        asks = needs_consent(operation, service, service.window if service else None, run_at)
        note = operation.annotation(Annotation.SCHEDULE_NOTE)
        key = f"run-at/{time}/{digest(scheduler + note)}"
        action = CONSENT_ASKED_ACTION if asks else RESCHEDULED_ACTION
        yield _build_event(row, scheduler, action, common | {"note": note}, key)
    if operation.consented:
        actor = operation.annotation(Annotation.CONSENTED_BY) or UNNAMED_MEMBER
        yield _build_event(row, actor, CONSENTED_ACTION, common, f"consent/{time}")


def _backup_events(row: Backup) -> Iterator[AuditEvent]:
    state = row.resource.status.backup
    if state.phase in (BackupPhase.COMPLETED, BackupPhase.FAILED):
        origin = row.resource.spec.origin
        detail = {"service": row.service_name, "origin": origin, "message": state.message}
        action = phase_action("backup", state.phase)
        yield _build_event(row, CONTROLLER_ACTOR, action, detail, state.phase, state.completed_at)


def get_sync_failure(registry: TenantRegistry) -> Condition | None:
    """Returns the failed Ready condition, unless an edit or a deletion interrupted the sync."""
    ready = registry.status.condition(READY)
    if ready is None or ready.reason in (Reason.NO_CHANGE, Reason.DELETING):
        return None
    return ready if ready.status == "False" else None


def _registry_events(before: Registry | None, row: Registry) -> Iterator[AuditEvent]:
    status, was_failing = row.resource.status, before and get_sync_failure(before.resource)
    removals = status.held_removals
    earlier = before.resource.status.held_removals if before else None
    if removals and not (earlier and earlier.since == removals.since):
        prefix = "objects of " if removals.objects else ""
        message = f"A sync would remove {prefix}{removals.count} of {removals.of} tenants."
        detail = {"count": removals.count, "of": removals.of, "message": message}
        key = f"held/{removals.since}"
        yield _build_event(row, CONTROLLER_ACTOR, REMOVALS_HELD_ACTION, detail, key, removals.since)
    if ready := status.condition(READY):
        at, cause = ready.last_transition_time, {"reason": ready.reason, "message": ready.message}
        if get_sync_failure(row.resource) and not was_failing:
            action, key = SYNC_FAILING_ACTION, f"failing/{at}"
            yield _build_event(row, CONTROLLER_ACTOR, action, cause, key, at)
        elif was_failing and status.is_true(READY):
            action, key = "registry.mended.SyncFailing", f"mended/{at}"
            yield _build_event(row, CONTROLLER_ACTOR, action, cause, key, at)


def _plane_events(before: DataPlane | None, row: DataPlane) -> Iterator[AuditEvent]:
    """Yields each check that has got worse or has recovered. One that is gone has recovered."""
    earlier = {check.name: check for check in (before.resource.status.checks if before else ())}
    ended = {"state": CheckState.OK, "message": "The problem has ended."}
    checks = {name: check.model_copy(update=ended) for name, check in earlier.items()}
    checks |= {check.name: check for check in row.resource.status.checks}
    severity = list(CheckState).index
    for name, check in checks.items():
        was = earlier[name].state if name in earlier else CheckState.OK
        if check.state != was and (
            check.state is CheckState.OK or severity(check.state) > severity(was)
        ):
            detail = {"check": name, "title": check.title, "message": check.message}
            key = f"{name}/{check.state}/{check.since}"
            yield _build_event(row, CONTROLLER_ACTOR, CHECK_ACTIONS[check.state], detail, key)


def _build_event(
    row: MirroredObject,
    actor: str,
    action: str,
    detail: Json,
    transition: str,
    at: datetime | None = None,
) -> AuditEvent:
    own_uid = row.uid if isinstance(row, Service) else ""
    return AuditEvent(
        at=at or timezone.now(),
        actor=actor,
        source=AuditEvent.Source.CLUSTER,
        action=action,
        namespace=row.namespace,
        name=row.name,
        uid=row.uid,
        service_uid=row.service_uid if isinstance(row, ServiceOwnedObject) else own_uid,
        detail=detail,
        transition=f"{row.uid}/{transition}",
    )
