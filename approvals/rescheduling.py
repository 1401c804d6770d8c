"""Commands that run, reschedule or cancel a waiting request, or consent to its time."""

from collections.abc import Callable, Mapping
from datetime import datetime, timedelta

from approvals.commands import NOTE_FIELD, NOTE_REQUIRED_MESSAGE, annotate_operation, is_own_request
from chandlery.contract.errors import refusal
from chandlery.contract.kinds import ServiceOperation
from chandlery.contract.meta import utc_now
from chandlery.contract.names import Annotation
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.freezes import format_freeze, freeze_at
from chandlery.contract.rules.schedules import format_time, format_timestamp
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.policy import Action
from chandlery.core.audit.queries import CANCEL_ACTION, CONSENT_ACTION, RESCHEDULE_ACTION
from chandlery.core.audit.record import AuditEntry
from chandlery.core.mirror.models import Operation
from services.commands.auditing import authorize_and_audit_operation
from services.operation_info import OperationInfo, describe_operations

RUN_AT_FIELD = "runAt"
_MAX_SCHEDULE_AHEAD = timedelta(days=366)
_DOUBLE_SUBMIT_TOLERANCE = timedelta(seconds=10)
_ALREADY_STARTED_MESSAGE = "This operation has already started or ended."


def schedule_version(operation: ServiceOperation) -> str:
    """Returns the version of a request's schedule, for optimistic locking."""
    return f"{operation.uid}/{operation.schedule_digest}"


def reschedule_operation(
    actor: Actor, row: Operation, version: str, run_at: datetime | None, note: str = ""
) -> None:
    """Sets when a request runs; None is now. `version` is the `schedule_version` shown.

    A time outside a window that the tenant asked for takes effect only with their consent.
    """
    now = utc_now()
    start = run_at.replace(microsecond=0) if run_at else now

    def still_needed(request: OperationInfo) -> bool:
        operation = request.operation
        same_actor = operation.annotation(Annotation.SCHEDULED_BY) == actor.user.subject
        margin = timedelta(0) if run_at else _DOUBLE_SUBMIT_TOLERANCE
        same_time = operation.run_at and abs(operation.run_at - start) <= margin
        if same_actor and same_time and request.schedule_note == note:
            return False
        _check_waiting(request, version)
        if is_own_request(actor, operation):
            message = "Nobody schedules their own request. Another provider must."
            raise refusal(Reason.OWN_REQUEST, message)
        if not request.schedulable:
            message = "This request has not been approved yet. Decide it first."
            raise refusal(Reason.OPERATION_CONFLICT, message)
        if freeze := freeze_at(request.preview.freezes if request.preview else (), start):
            message = (
                f"This request cannot start during the change freeze {format_freeze(freeze)}."
                " Choose another time, or lift the freeze."
            )
            raise refusal(Reason.CHANGE_FREEZE, message, RUN_AT_FIELD if run_at else "")
        return True

    with authorize_and_audit_operation(actor, row, RESCHEDULE_ACTION, Action.DECIDE) as entry:
        if not now <= start <= now + _MAX_SCHEDULE_AHEAD:
            message = "Choose a time in the future, and at most a year ahead."
            raise refusal(Reason.INVALID_INPUT, message, RUN_AT_FIELD)
        timestamp = format_timestamp(start)
        entry.detail |= {RUN_AT_FIELD: timestamp, "runNow": run_at is None, NOTE_FIELD: note}
        annotations = {
            Annotation.RUN_AT: timestamp,
            Annotation.SCHEDULED_BY: actor.user.subject,
            Annotation.SCHEDULE_NOTE: note or None,
        }
        _annotate_if_needed(actor, entry, row, annotations, still_needed)


def cancel_as_provider(actor: Actor, row: Operation, version: str, note: str) -> None:
    """Cancels any project's request as a provider, who must tell the project why."""

    def still_needed(request: OperationInfo) -> bool:
        if request.operation.withdrawn and request.cancel_note == note:
            return False
        _check_waiting(request, version)
        return True

    with authorize_and_audit_operation(actor, row, CANCEL_ACTION, Action.DECIDE) as entry:
        entry.detail[NOTE_FIELD] = note
        if not note:
            raise refusal(Reason.INVALID_INPUT, NOTE_REQUIRED_MESSAGE, NOTE_FIELD)
        annotations = {
            Annotation.CANCEL: "true",
            Annotation.CANCELLED_BY: actor.user.subject,
            Annotation.CANCEL_NOTE: note,
        }
        # It may have started since the mirror saw it, and then runs on.
        if _annotate_if_needed(actor, entry, row, annotations, still_needed).started:
            raise refusal(Reason.OPERATION_CONFLICT, _ALREADY_STARTED_MESSAGE)


def consent_to_proposed_time(actor: Actor, row: Operation, run_at: datetime) -> None:
    """Agrees, for the project, to the time outside its window that a provider has proposed."""

    def still_needed(request: OperationInfo) -> bool:
        if request.operation.consented and request.operation.run_at == run_at:
            return False
        proposed = request.timing.proposed
        if proposed is None:
            message = "No provider's proposal is open for this request. It may have expired."
            raise refusal(Reason.OPERATION_CONFLICT, message)
        if proposed != run_at:
            message = f"The proposed time is {format_time(proposed)}. Check it, and agree again."
            raise refusal(Reason.OPERATION_CONFLICT, message)
        return True

    with authorize_and_audit_operation(actor, row, CONSENT_ACTION, Action.MANAGE) as entry:
        entry.detail[RUN_AT_FIELD] = run_at.isoformat()
        annotations = {
            Annotation.CONSENT: row.resource.annotation(Annotation.RUN_AT),
            Annotation.CONSENTED_BY: actor.user.subject,
        }
        _annotate_if_needed(actor, entry, row, annotations, still_needed)


def _check_waiting(request: OperationInfo, version: str) -> None:
    operation = request.operation
    if operation.withdrawn:
        raise refusal(Reason.CANCELLED, f"{request.canceller} has already cancelled this request.")
    if not operation.waiting:
        raise refusal(Reason.OPERATION_CONFLICT, _ALREADY_STARTED_MESSAGE)
    if version != schedule_version(operation):
        message = "Someone changed this request after you opened it. Check it and try again."
        raise refusal(Reason.OPERATION_CONFLICT, message)


def _annotate_if_needed(
    actor: Actor,
    entry: AuditEntry,
    row: Operation,
    annotations: Mapping[Annotation, str | None],
    still_needed: Callable[[OperationInfo], bool],
) -> ServiceOperation:
    if not still_needed(describe_operations([row])[0]):
        return row.resource
    return annotate_operation(actor, entry, row, annotations, still_needed)
