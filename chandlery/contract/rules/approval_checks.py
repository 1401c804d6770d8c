"""The advisory checks shown before an operation is approved. Its blueprint chooses them."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from chandlery.contract.kinds import ManagedService, ServiceDataPlane
from chandlery.contract.kinds.blueprint import CheckKind, OperationBlueprint
from chandlery.contract.kinds.service import STALE_AFTER
from chandlery.contract.kinds.service_status import ServiceCondition
from chandlery.contract.quantities import format_bytes, parse_bytes
from chandlery.contract.rules.planes import storage_budget
from chandlery.contract.rules.preview import OperationEffects

_LAG_WARNING_BYTES = 16 * 2**20
_BACKUP_WARNING_AGE = timedelta(hours=26)


class Verdict(StrEnum):
    GOOD = "good"
    MUTED = "muted"
    WARN = "warn"
    BAD = "bad"


@dataclass(frozen=True)
class ApprovalCheck:
    label: str
    verdict: Verdict
    words: str
    at: datetime | None = None
    """A time to display after `words`."""


@dataclass(frozen=True)
class _CheckContext:
    service: ManagedService
    preview: OperationEffects
    plane: ServiceDataPlane | None
    now: datetime

    @property
    def stale(self) -> bool:
        observed_at = self.service.status.last_observed_at
        return observed_at is not None and self.now - observed_at > STALE_AFTER


def run_approval_checks(
    operation: OperationBlueprint,
    service: ManagedService,
    preview: OperationEffects,
    plane: ServiceDataPlane | None,
    now: datetime,
) -> list[ApprovalCheck]:
    context = _CheckContext(service, preview, plane, now)
    return [_CHECKS[kind](context) for kind in operation.checks]


def _check_health(context: _CheckContext) -> ApprovalCheck:
    label, status = "Health", context.service.status
    if context.stale:
        return ApprovalCheck(label, Verdict.BAD, "Unknown. Last observed", status.last_observed_at)
    if status.is_true(ServiceCondition.READY) or context.service.hibernated:
        return ApprovalCheck(label, Verdict.GOOD, context.service.status_message)
    serving = status.is_true(ServiceCondition.CONNECTIVITY_READY)
    verdict = Verdict.WARN if serving else Verdict.BAD
    return ApprovalCheck(label, verdict, context.service.status_message)


def _check_replication_lag(context: _CheckContext) -> ApprovalCheck:
    label, members = "Replication lag", context.service.status.topology.members
    replicas = [member for member in members if member.role != "primary"]
    if context.stale:
        return ApprovalCheck(label, Verdict.WARN, "Unknown while the service is not observed.")
    if not replicas:
        return ApprovalCheck(label, Verdict.GOOD, "There is no replica.")
    stalled = [member.name for member in replicas if not member.ready or member.lag_bytes is None]
    if stalled:
        return ApprovalCheck(label, Verdict.WARN, f"Not streaming: {', '.join(stalled)}.")
    lag, name = max((replica.lag_bytes or 0, replica.name) for replica in replicas)
    if not lag:
        return ApprovalCheck(label, Verdict.GOOD, "Every replica is up to date.")
    verdict = Verdict.WARN if lag >= _LAG_WARNING_BYTES else Verdict.GOOD
    return ApprovalCheck(label, verdict, f"{name} is furthest behind, by {format_bytes(lag)}.")


def _check_last_backup(context: _CheckContext) -> ApprovalCheck:
    label, status = "Last backup", context.service.status
    backups = status.condition(ServiceCondition.BACKUP_READY)
    failure = f"{backups.message.rstrip('.')}. " if backups and backups.status != "True" else ""
    if status.last_backup is None:
        verdict = Verdict.BAD if failure or context.preview.impact.data_loss else Verdict.WARN
        return ApprovalCheck(label, verdict, f"{failure}There is no backup yet.")
    at = status.last_backup.completed_at
    if failure:
        return ApprovalCheck(label, Verdict.BAD, f"{failure}The last good one was verified", at)
    old = context.now - at > _BACKUP_WARNING_AGE
    return ApprovalCheck(label, Verdict.WARN if old else Verdict.GOOD, "Verified", at)


def _check_last_drill(context: _CheckContext) -> ApprovalCheck:
    label, status = "Restore drill", context.service.status
    proven = status.condition(ServiceCondition.RESTORE_PROVEN)
    if proven and proven.status != "True":
        return ApprovalCheck(label, Verdict.BAD, proven.message)
    if status.last_proven is None:
        verdict = Verdict.WARN if context.preview.impact.data_loss else Verdict.MUTED
        return ApprovalCheck(label, verdict, "No backup has been proven restorable yet.")
    at = status.last_proven.completed_at
    return ApprovalCheck(label, Verdict.GOOD, "Last proven restorable", at)


def _check_capacity(context: _CheckContext) -> ApprovalCheck:
    label, plane, preview = "Capacity", context.plane, context.preview
    storage_class = preview.after.storage_class
    if plane is None or storage_class is None:
        return ApprovalCheck(label, Verdict.WARN, "The data plane does not report its capacity.")
    if (budget := storage_budget(plane, storage_class)) is None:
        return ApprovalCheck(label, Verdict.GOOD, f"No budget limits the {storage_class} storage.")
    old, new = (
        config.instances * parse_bytes(config.storage) for config in (preview.before, preview.after)
    )
    left = max(budget - plane.status.booked_bytes.get(storage_class, 0), 0)
    if new - old > left:
        message = f"The operation needs {format_bytes(new - old)} of {storage_class} storage, and"
        return ApprovalCheck(label, Verdict.BAD, f"{message} {format_bytes(left)} is left.")
    remaining = left - (new - old)
    message = f"{format_bytes(remaining)} of {storage_class} storage would be left."
    return ApprovalCheck(label, Verdict.WARN if remaining < budget / 10 else Verdict.GOOD, message)


_CHECKS = {
    CheckKind.HEALTH: _check_health,
    CheckKind.REPLICATION_LAG: _check_replication_lag,
    CheckKind.LAST_BACKUP: _check_last_backup,
    CheckKind.LAST_DRILL: _check_last_drill,
    CheckKind.CAPACITY: _check_capacity,
}
