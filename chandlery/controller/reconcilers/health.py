"""Turns an observation of an engine into its service's conditions and phase."""

from collections.abc import Sequence

from chandlery.contract.errors import RefusedError
from chandlery.contract.kinds import ManagedService, ServiceBackup, ServiceOperation
from chandlery.contract.kinds.backup import BackupPhase
from chandlery.contract.kinds.common import OperationType, Risk
from chandlery.contract.kinds.service_status import CONTROLLER_ROLE, BackupSummary, ServicePhase
from chandlery.contract.kinds.service_status import ServiceCondition as Condition
from chandlery.contract.quantities import format_members
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.operations import operation_title
from chandlery.contract.rules.pressure import is_at_connection_limit
from chandlery.contract.rules.remedies import advice_for, member_failure
from chandlery.controller.planes.failures import MemberFailure
from chandlery.controller.planes.interface import Observation
from chandlery.controller.reconcilers.archive import ARCHIVING_FAILING, ARCHIVING_KEY
from chandlery.controller.reconcilers.backup import get_backup_policy

UNEXPECTED_ERROR_MESSAGE = "The controller met an unexpected error. Its log has the details."
_CONNECTION_LIMIT_MESSAGE = (
    "The service is at its connection limit, and refuses new connections. Open ones go on."
    " Close idle connections, or raise the limit."
)

_READINESS_CONDITIONS = (
    Condition.ENGINE_READY,
    Condition.CONNECTIVITY_READY,
    Condition.BACKUP_READY,
    Condition.ACCEPTED,
    Condition.RECONCILED,
)


def record_observation(
    service: ManagedService,
    observed: Observation,
    refused_edit: RefusedError | None,
    unfinished: Sequence[ServiceOperation],
) -> None:
    status = service.status
    assert status.effective_configuration is not None
    wanted = status.effective_configuration.instances
    status.topology.members = observed.members
    status.engine_details = observed.details or status.engine_details
    if observed.archive_problem:
        status.engine_details[ARCHIVING_KEY] = ARCHIVING_FAILING
    if not observed.pending_message:
        status.topology.instances = wanted
        status.applied_revision = status.accepted_revision
        status.applied_generation = status.accepted_generation
    if service.provisioned and observed.endpoints:
        status.endpoints, status.credentials = observed.endpoints, observed.credentials

    # Members that are joining or leaving do not count against the engine's health.
    expected = min(wanted, status.topology.instances)
    voters = [member for member in observed.members if member.role == CONTROLLER_ROLE]
    healthy = len(observed.members) - len(voters) >= expected and all(
        member.ready for member in (*observed.members[:expected], *voters)
    )
    service.set_condition(Condition.STALE, False, Reason.OBSERVED, "The engine is being observed.")
    # The cause says more than the state of a member that is started again and again.
    cause = observed.member_failure
    advice = _record_member_failure(service, cause)
    detail = cause.message if cause else observed.pending_message
    if not observed.serving:
        reason, message = Reason.PROBE_FAILED, "No primary answers."
    elif _counts_as_at_limit(service, observed):
        reason, message = Reason.AT_CONNECTION_LIMIT, _CONNECTION_LIMIT_MESSAGE
    else:
        reason, message = Reason.PROBE_PASSED, "The endpoint answers."
    service.set_condition(Condition.CONNECTIVITY_READY, observed.serving, reason, message)
    if not service.provisioned:
        service.set_condition(Condition.ENGINE_READY, False, Reason.PROVISIONING, detail)
    elif not observed.serving:
        message = f"The service is down. {advice}" if advice else f"No primary answers: {detail}"
        service.set_condition(Condition.ENGINE_READY, False, Reason.ENGINE_UNAVAILABLE, message)
    elif not healthy:
        message = f"Serving, but {advice or detail}"
        service.set_condition(Condition.ENGINE_READY, False, Reason.MEMBERS_NOT_READY, message)
    else:
        message = f"Serving with {format_members(expected)}."
        service.set_condition(Condition.ENGINE_READY, True, Reason.READY, message)
    if refused_edit:
        service.set_condition(Condition.RECONCILED, False, refused_edit.reason, str(refused_edit))
    elif problem := observed.endpoint_problem:
        service.set_condition(Condition.RECONCILED, False, Reason.ADAPTER_FAILED, problem)
    elif service.provisioned:
        message = detail or "Nothing is pending."
        service.set_condition(Condition.RECONCILED, True, Reason.APPLIED, message)
    else:
        service.set_condition(Condition.RECONCILED, False, Reason.PROVISIONING, detail)
    if downtime := _planned_downtime(service, unfinished):
        phase, reason, message = downtime
        service.set_phase(phase)
        service.set_condition(Condition.READY, False, reason, message)
    else:
        service.set_phase(_compute_phase(service, observed))
        _set_ready_condition(service)


def _record_member_failure(service: ManagedService, cause: MemberFailure | None) -> str:
    """Sets or clears `MemberFailing`. Returns the cause with its remedy, or an empty string."""
    if cause is None or not service.provisioned:
        service.status.remove_condition(Condition.MEMBER_FAILING)
        return ""
    assert service.status.pins is not None
    service.set_condition(Condition.MEMBER_FAILING, True, cause.reason, cause.message)
    return f"{cause.message} {advice_for(cause.reason, service.status.pins.plan)}"


def _counts_as_at_limit(service: ManagedService, observed: Observation) -> bool:
    """Adds hysteresis: a full engine counts as full until it is well below the limit."""
    pressured = service.status.is_true(Condition.CONNECTION_PRESSURE)
    return observed.at_connection_limit or (is_at_connection_limit(service) and pressured)


def _planned_downtime(
    service: ManagedService, unfinished: Sequence[ServiceOperation]
) -> tuple[ServicePhase, Reason, str] | None:
    """Returns the phase, reason and message of an engine that is down on purpose.

    That raises no alarm, though the other conditions still show the engine's real state.
    """
    status = service.status
    if status.is_true(Condition.ENGINE_READY):
        return None
    if service.hibernated and status.applied_revision == status.accepted_revision:
        phase = ServicePhase.FROZEN if service.frozen else ServicePhase.HIBERNATED
        return phase, Reason.HIBERNATED, "Stopped, with its data kept."
    failure = member_failure(service)
    # A new pod often waits a little for a node.
    if failure and failure.reason != Reason.UNSCHEDULABLE:
        return None
    for operation in unfinished:
        if operation.started and _causes_downtime(operation):
            message = f"{operation_title(operation.spec)} is running."
            return ServicePhase.PROVISIONING, Reason.UPDATING, message
    return None


def _causes_downtime(operation: ServiceOperation) -> bool:
    types = (OperationType.RESUME, OperationType.RESTORE_IN_PLACE)
    return operation.status.risk is Risk.MEDIUM or operation.spec.type in types


def record_failure(
    service: ManagedService, reason: Reason, message: str, cause: MemberFailure | None = None
) -> None:
    """Records that the driver could not observe the engine. The reconcile is retried."""
    message = _record_member_failure(service, cause) or message
    service.set_phase(ServicePhase.FAILED)
    for condition in (
        Condition.RECONCILED,
        Condition.ENGINE_READY,
        Condition.CONNECTIVITY_READY,
        Condition.READY,
    ):
        service.set_condition(condition, False, reason, message)


def record_backups(
    service: ManagedService, backups: Sequence[ServiceBackup], store_problem: str | None
) -> None:
    if get_backup_policy(service) is None:
        service.status.remove_condition(Condition.BACKUP_READY)
        return
    finished = [
        backup for backup in backups if backup.spec.service_uid == service.uid and backup.finished
    ]
    for backup in finished:
        if backup.usable and (completed_at := backup.status.backup.completed_at):
            service.status.last_backup = BackupSummary(name=backup.name, completed_at=completed_at)
    problem = store_problem
    if finished and finished[-1].status.backup.phase is BackupPhase.FAILED:
        problem = f"The last backup failed: {finished[-1].status.backup.message}"
    reason = Reason.BACKUP_FAILED if problem else Reason.READY
    service.set_condition(
        Condition.BACKUP_READY, not problem, reason, problem or "Backups can be taken."
    )


def _compute_phase(service: ManagedService, observed: Observation) -> ServicePhase:
    status, backups = service.status, service.status.condition(Condition.BACKUP_READY)
    if not service.provisioned:
        return ServicePhase.PROVISIONING
    if not observed.serving:
        return ServicePhase.FAILED
    if service.frozen:
        return ServicePhase.FROZEN
    failing = observed.endpoint_problem or (backups and backups.status != "True")
    failing = failing or status.storage_block is not None
    if failing or is_at_connection_limit(service) or not status.is_true(Condition.ENGINE_READY):
        return ServicePhase.DEGRADED
    return ServicePhase.READY


def _set_ready_condition(service: ManagedService) -> None:
    conditions = list(filter(None, map(service.status.condition, _READINESS_CONDITIONS)))
    decisive = next((entry for entry in conditions if entry.status != "True"), conditions[0])
    frozen = service.status.condition(Condition.FROZEN)
    blocked = service.status.condition(Condition.STORAGE_BLOCKED)
    if frozen and service.status.phase is ServicePhase.FROZEN:
        service.set_condition(Condition.READY, False, frozen.reason, frozen.message)
    elif blocked and blocked.status == "True" and service.status.is_true(Condition.ENGINE_READY):
        service.set_condition(Condition.READY, False, blocked.reason, blocked.message)
    elif is_at_connection_limit(service) and service.status.is_true(Condition.ENGINE_READY):
        service.set_condition(
            Condition.READY, False, Reason.AT_CONNECTION_LIMIT, _CONNECTION_LIMIT_MESSAGE
        )
    else:
        ready = decisive.status == "True"
        service.set_condition(Condition.READY, ready, decisive.reason, decisive.message)
