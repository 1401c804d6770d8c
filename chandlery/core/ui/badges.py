"""A state is always shown as icon, word and colour."""

from dataclasses import dataclass

from django.utils import timezone

from chandlery.contract.kinds import (
    ManagedService,
    ServiceBackup,
    ServiceBinding,
    ServiceCredentialPolicy,
    ServiceOperation,
    ServiceUser,
)
from chandlery.contract.kinds.backup import BackupPhase
from chandlery.contract.kinds.binding import READY
from chandlery.contract.kinds.operation import Decision, OperationPhase
from chandlery.contract.kinds.service import STALE_AFTER
from chandlery.contract.kinds.service_status import ServiceCondition, ServicePhase
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.pressure import is_at_connection_limit


@dataclass(frozen=True)
class Badge:
    label: str
    icon: str
    tone: str


def _good(word: str) -> Badge:
    return Badge(word, "circle-check", "good")


def _busy(word: str) -> Badge:
    return Badge(word, "loader-circle", "busy")


def _waiting(word: str) -> Badge:
    return Badge(word, "clock", "muted")


_FAILED = Badge("Failed", "octagon-alert", "bad")
_REJECTED = Badge("Rejected", "circle-x", "bad")
_AT_CONNECTION_LIMIT = Badge("At its connection limit", "gauge", "warn")
UNKNOWN = Badge("Unknown", "circle-question-mark", "muted")

SERVICE_BADGES = {
    ServicePhase.PENDING: _waiting("Pending"),
    ServicePhase.PLACING: _busy("Placing"),
    ServicePhase.REJECTED: _REJECTED,
    ServicePhase.PROVISIONING: _busy("Creating"),
    ServicePhase.READY: _good("Ready"),
    ServicePhase.DEGRADED: Badge("Degraded", "triangle-alert", "warn"),
    ServicePhase.FAILED: _FAILED,
    ServicePhase.FROZEN: Badge("Frozen", "snowflake", "warn"),
    ServicePhase.HIBERNATED: Badge("Hibernated", "moon", "muted"),
    ServicePhase.DELETING: _busy("Deleting"),
    ServicePhase.RETAINED: Badge("Retained", "archive", "muted"),
}

_OPERATION_BADGES = {
    None: _waiting("Submitted"),
    OperationPhase.PENDING: _waiting("Queued"),
    OperationPhase.PREFLIGHT: _waiting("Queued"),
    OperationPhase.AWAITING_APPROVAL: _waiting("Awaiting approval"),
    OperationPhase.ACCEPTED: _busy("Starting"),
    OperationPhase.RUNNING: _busy("Running"),
    OperationPhase.SUCCEEDED: _good("Succeeded"),
    OperationPhase.FAILED: _FAILED,
    OperationPhase.REJECTED: _REJECTED,
    OperationPhase.CANCELLED: Badge("Cancelled", "ban", "muted"),
}

_BACKUP_BADGES = {
    BackupPhase.PENDING: _waiting("Queued"),
    BackupPhase.RUNNING: _busy("Running"),
    BackupPhase.COMPLETED: _good("Verified"),
    BackupPhase.FAILED: _FAILED,
}

_ACCESS_BADGES: dict[str, Badge] = {
    Reason.CREDENTIAL_DELIVERED: _good("Ready"),
    # Also the reason while the service is absent or has not started, when nothing is delivered.
    Reason.CREDENTIAL_PENDING: _busy("Pending"),
    Reason.WORKLOAD_NOT_FOUND: _waiting("Waiting"),
    Reason.WORKLOAD_NOT_BINDABLE: _waiting("Waiting"),
    Reason.BROKER_UNAVAILABLE: _waiting("Waiting"),
    Reason.ORPHAN_MITIGATION: _busy("Cleaning up"),
    Reason.SCHEDULED: _good("Scheduled"),
    Reason.ROTATED: _good("Scheduled"),
    Reason.ROTATING: _busy("Rotating"),
    Reason.ROTATION_PENDING: _waiting("Waiting"),
    Reason.SERVICE_NOT_READY: _waiting("Waiting"),
    Reason.SERVICE_DELETING: _waiting("Ending"),
    Reason.PAUSED: Badge("Paused", "pause", "muted"),
}

Access = ServiceUser | ServiceBinding | ServiceCredentialPolicy
Stateful = ManagedService | ServiceOperation | ServiceBackup | Access


def is_unobserved(service: ManagedService) -> bool:
    seen = service.status.last_observed_at
    return seen is not None and not service.deleting and timezone.now() - seen > STALE_AFTER


def is_fine(service: ManagedService) -> bool:
    """Whether there is nothing to explain. A Ready service may still have a refused edit."""
    return badge_for(service).tone == "good" and service.status.is_true(ServiceCondition.READY)


def _of_access(subject: Access) -> Badge:
    ready = subject.status.condition(READY)
    if subject.deleting:
        return _busy("Removing")
    if ready is None or ready.observed_generation != subject.metadata.generation:
        return _busy("Applying")
    return _ACCESS_BADGES.get(ready.reason, _FAILED)


def badge_for(subject: Stateful) -> Badge:
    if isinstance(subject, Access):
        return _of_access(subject)
    if isinstance(subject, ManagedService):
        phase = ServicePhase.DELETING if subject.terminating else subject.status.phase
        updating = phase is ServicePhase.PROVISIONING and subject.provisioned
        known = _busy("Updating") if updating else SERVICE_BADGES[phase]
        if phase is ServicePhase.DEGRADED and is_at_connection_limit(subject):
            known = _AT_CONNECTION_LIMIT
        return UNKNOWN if is_unobserved(subject) else known
    if isinstance(subject, ServiceBackup):
        expired = subject.status.recovery is not None and not subject.usable
        return (
            Badge("Expired", "archive", "muted")
            if expired
            else _BACKUP_BADGES[subject.status.backup.phase]
        )
    # Until the controller has caught up with what someone just did.
    if subject.status.phase is OperationPhase.AWAITING_APPROVAL and not subject.awaits_decision:
        if subject.cancel_requested:
            return _busy("Cancelling")
        return _REJECTED if subject.decision is Decision.REJECTED else _busy("Approved")
    return _OPERATION_BADGES[subject.status.phase]
