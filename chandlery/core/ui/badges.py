"""Chooses the status badge of an object: a label, an icon and a colour."""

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
from chandlery.contract.kinds.service_status import ServiceCondition, ServicePhase, StorageAccess
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.pressure import is_at_connection_limit


@dataclass(frozen=True)
class Badge:
    label: str
    icon: str
    tone: str


def _good_badge(label: str) -> Badge:
    return Badge(label, "circle-check", "good")


def _busy_badge(label: str) -> Badge:
    return Badge(label, "loader-circle", "busy")


def _waiting_badge(label: str) -> Badge:
    return Badge(label, "clock", "muted")


_FAILED = Badge("Failed", "octagon-alert", "bad")
_REJECTED = Badge("Rejected", "circle-x", "bad")
_AT_CONNECTION_LIMIT = Badge("At its connection limit", "gauge", "warn")
_STORAGE_BADGES = {
    StorageAccess.READ_ONLY: Badge("Writes blocked", "hard-drive", "bad"),
    StorageAccess.LOCKED: Badge("Logins blocked", "hard-drive", "bad"),
    StorageAccess.CLEANUP: Badge("Cleaning up", "hard-drive", "warn"),
}
UNKNOWN_BADGE = Badge("Unknown", "circle-question-mark", "muted")

SERVICE_BADGES = {
    ServicePhase.PENDING: _waiting_badge("Pending"),
    ServicePhase.PLACING: _busy_badge("Placing"),
    ServicePhase.REJECTED: _REJECTED,
    ServicePhase.PROVISIONING: _busy_badge("Creating"),
    ServicePhase.READY: _good_badge("Ready"),
    ServicePhase.DEGRADED: Badge("Degraded", "triangle-alert", "warn"),
    ServicePhase.FAILED: _FAILED,
    ServicePhase.FROZEN: Badge("Frozen", "snowflake", "warn"),
    ServicePhase.HIBERNATED: Badge("Hibernated", "moon", "muted"),
    ServicePhase.DELETING: _busy_badge("Deleting"),
    ServicePhase.RETAINED: Badge("Retained", "archive", "muted"),
}

_OPERATION_BADGES = {
    None: _waiting_badge("Submitted"),
    OperationPhase.PENDING: _waiting_badge("Queued"),
    OperationPhase.PREFLIGHT: _waiting_badge("Queued"),
    OperationPhase.AWAITING_APPROVAL: _waiting_badge("Awaiting approval"),
    OperationPhase.ACCEPTED: _busy_badge("Starting"),
    OperationPhase.RUNNING: _busy_badge("Running"),
    OperationPhase.SUCCEEDED: _good_badge("Succeeded"),
    OperationPhase.FAILED: _FAILED,
    OperationPhase.REJECTED: _REJECTED,
    OperationPhase.CANCELLED: Badge("Cancelled", "ban", "muted"),
}

_BACKUP_BADGES = {
    BackupPhase.PENDING: _waiting_badge("Queued"),
    BackupPhase.RUNNING: _busy_badge("Running"),
    BackupPhase.COMPLETED: _good_badge("Verified"),
    BackupPhase.FAILED: _FAILED,
}

_ACCESS_BADGES: dict[str, Badge] = {
    Reason.CREDENTIAL_DELIVERED: _good_badge("Ready"),
    # Also the reason while the service is absent or has not started, when nothing is delivered.
    Reason.CREDENTIAL_PENDING: _busy_badge("Pending"),
    Reason.WORKLOAD_NOT_FOUND: _waiting_badge("Waiting"),
    Reason.WORKLOAD_NOT_BINDABLE: _waiting_badge("Waiting"),
    Reason.BROKER_UNAVAILABLE: _waiting_badge("Waiting"),
    Reason.ORPHAN_MITIGATION: _busy_badge("Cleaning up"),
    Reason.SCHEDULED: _good_badge("Scheduled"),
    Reason.ROTATED: _good_badge("Scheduled"),
    Reason.ROTATING: _busy_badge("Rotating"),
    Reason.ROTATION_PENDING: _waiting_badge("Waiting"),
    Reason.SERVICE_NOT_READY: _waiting_badge("Waiting"),
    Reason.SERVICE_DELETING: _waiting_badge("Ending"),
    Reason.PAUSED: Badge("Paused", "pause", "muted"),
}

AccessResource = ServiceUser | ServiceBinding | ServiceCredentialPolicy
BadgeSubject = ManagedService | ServiceOperation | ServiceBackup | AccessResource


def is_status_stale(service: ManagedService) -> bool:
    observed = service.status.last_observed_at
    return observed is not None and not service.deleting and timezone.now() - observed > STALE_AFTER


def is_ready_without_problems(service: ManagedService) -> bool:
    """Whether the status needs no explanation. A Ready service may still have a refused edit."""
    return badge_for(service).tone == "good" and service.status.is_true(ServiceCondition.READY)


def _access_badge(subject: AccessResource) -> Badge:
    ready = subject.status.condition(READY)
    if subject.deleting:
        return _busy_badge("Removing")
    if ready is None or ready.observed_generation != subject.metadata.generation:
        return _busy_badge("Applying")
    return _ACCESS_BADGES.get(ready.reason, _FAILED)


def badge_for(subject: BadgeSubject) -> Badge:
    if isinstance(subject, AccessResource):
        return _access_badge(subject)
    if isinstance(subject, ManagedService):
        phase = ServicePhase.DELETING if subject.terminating else subject.status.phase
        updating = phase is ServicePhase.PROVISIONING and subject.provisioned
        badge = _busy_badge("Updating") if updating else SERVICE_BADGES[phase]
        if phase is ServicePhase.DEGRADED and is_at_connection_limit(subject):
            badge = _AT_CONNECTION_LIMIT
        if phase is ServicePhase.DEGRADED and (block := subject.status.storage_block):
            badge = _STORAGE_BADGES[block.access]
        return UNKNOWN_BADGE if is_status_stale(subject) else badge
    if isinstance(subject, ServiceBackup):
        if subject.status.recovery is not None and not subject.usable:
            return Badge("Expired", "archive", "muted")
        return _BACKUP_BADGES[subject.status.backup.phase]
    # Show a decision or cancellation that the controller has not processed yet.
    if subject.status.phase is OperationPhase.AWAITING_APPROVAL and not subject.awaits_decision:
        if subject.cancel_requested:
            return _busy_badge("Cancelling")
        return _REJECTED if subject.decision is Decision.REJECTED else _busy_badge("Approved")
    return _OPERATION_BADGES[subject.status.phase]
