"""Changes of state seen in the cluster, as audit events. Each is unique by UID and transition."""

from audit.models import Event
from contract.kinds.service_status import ServiceCondition
from contract.meta import Json
from contract.names import Annotation
from mirror.models import Mirrored, Operation, Service

CONTROLLER = "controller"


def phase_action(subject: str, phase: str) -> str:
    return f"{subject}.phase.{phase}"


def transitions(before: Mirrored | None, after: Mirrored) -> list[Event]:
    if isinstance(after, Service):
        return _of_service(getattr(before, "phase", None), after)
    if isinstance(after, Operation):
        return _of_operation(before if isinstance(before, Operation) else None, after)
    return []


def _of_service(phase_before: str | None, row: Service) -> list[Event]:
    ready = row.resource.status.condition(ServiceCondition.READY)
    if ready is None or row.phase == phase_before:
        return []
    detail = {"reason": ready.reason, "message": ready.message}
    action = phase_action("service", row.phase)
    return [_event(row, CONTROLLER, action, detail, f"{row.phase}/{ready.last_transition_time}")]


def _of_operation(before: Operation | None, row: Operation) -> list[Event]:
    operation, events = row.resource, []
    if row.decision and not (before and before.decision):
        who = operation.annotation(Annotation.DECIDED_BY) or "a provider"
        detail: Json = {"note": operation.annotation(Annotation.DECISION_NOTE)}
        events.append(_event(row, who, f"operation.decision.{row.decision}", detail, "decision"))
    if row.phase and not (before and before.phase == row.phase):
        detail = {
            "type": operation.spec.type,
            "service": row.service_name,
            "requestedBy": operation.annotation(Annotation.REQUESTED_BY),
            "why": operation.annotation(Annotation.REASON),
            "reason": operation.status.reason,
            "message": operation.status.message,
        }
        events.append(
            _event(row, CONTROLLER, phase_action("operation", row.phase), detail, row.phase)
        )
    return events


def _event(row: Mirrored, actor: str, action: str, detail: Json, transition: str) -> Event:
    return Event(
        actor=actor,
        door=Event.Door.CLUSTER,
        action=action,
        namespace=row.namespace,
        name=row.name,
        uid=row.uid,
        detail=detail,
        transition=f"{row.uid}/{transition}",
    )
