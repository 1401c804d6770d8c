"""What to look at before an operation is approved. The blueprint says which. None blocks."""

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
    """A time that completes the words."""


@dataclass(frozen=True)
class _CheckContext:
    service: ManagedService
    preview: OperationEffects
    plane: ServiceDataPlane | None
    now: datetime

    @property
    def stale(self) -> bool:
        seen = self.service.status.last_observed_at
        return seen is not None and self.now - seen > STALE_AFTER


def run_approval_checks(
    offered: OperationBlueprint,
    service: ManagedService,
    preview: OperationEffects,
    plane: ServiceDataPlane | None,
    now: datetime,
) -> list[ApprovalCheck]:
    facts = _CheckContext(service, preview, plane, now)
    return [_CHECKS[kind](facts) for kind in offered.checks]


def _check_health(facts: _CheckContext) -> ApprovalCheck:
    label, status = "Health", facts.service.status
    if facts.stale:
        return ApprovalCheck(label, Verdict.BAD, "Unknown. Last observed", status.last_observed_at)
    if status.is_true(ServiceCondition.READY) or facts.service.hibernated:
        return ApprovalCheck(label, Verdict.GOOD, facts.service.status_message)
    serving = status.is_true(ServiceCondition.CONNECTIVITY_READY)
    return ApprovalCheck(
        label, Verdict.WARN if serving else Verdict.BAD, facts.service.status_message
    )


def _check_replication_lag(facts: _CheckContext) -> ApprovalCheck:
    label, members = "Replication lag", facts.service.status.topology.members
    replicas = [each for each in members if each.role != "primary"]
    if facts.stale:
        return ApprovalCheck(label, Verdict.WARN, "Unknown while the service is not observed.")
    if not replicas:
        return ApprovalCheck(label, Verdict.GOOD, "There is no replica.")
    if silent := [each.name for each in replicas if not each.ready or each.lag_bytes is None]:
        return ApprovalCheck(label, Verdict.WARN, f"Not streaming: {', '.join(silent)}.")
    lag, name = max((each.lag_bytes or 0, each.name) for each in replicas)
    if not lag:
        return ApprovalCheck(label, Verdict.GOOD, "Every replica is up to date.")
    verdict = Verdict.WARN if lag >= _LAG_WARNING_BYTES else Verdict.GOOD
    return ApprovalCheck(label, verdict, f"{name} is furthest behind, by {format_bytes(lag)}.")


def _check_last_backup(facts: _CheckContext) -> ApprovalCheck:
    label, status = "Last backup", facts.service.status
    backups = status.condition(ServiceCondition.BACKUP_READY)
    failure = f"{backups.message.rstrip('.')}. " if backups and backups.status != "True" else ""
    if status.last_backup is None:
        verdict = Verdict.BAD if failure or facts.preview.impact.data_loss else Verdict.WARN
        return ApprovalCheck(label, verdict, f"{failure}There is no backup yet.")
    at = status.last_backup.completed_at
    if failure:
        return ApprovalCheck(label, Verdict.BAD, f"{failure}The last good one was verified", at)
    old = facts.now - at > _BACKUP_WARNING_AGE
    return ApprovalCheck(label, Verdict.WARN if old else Verdict.GOOD, "Verified", at)


def _check_last_drill(facts: _CheckContext) -> ApprovalCheck:
    label, status = "Restore drill", facts.service.status
    proven = status.condition(ServiceCondition.RESTORE_PROVEN)
    if proven and proven.status != "True":
        return ApprovalCheck(label, Verdict.BAD, proven.message)
    if status.last_proven is None:
        verdict = Verdict.WARN if facts.preview.impact.data_loss else Verdict.MUTED
        return ApprovalCheck(label, verdict, "No backup has been proven restorable yet.")
    return ApprovalCheck(
        label, Verdict.GOOD, "Last proven restorable", status.last_proven.completed_at
    )


def _check_capacity(facts: _CheckContext) -> ApprovalCheck:
    label, plane, preview = "Capacity", facts.plane, facts.preview
    storage_class = preview.after.storage_class
    if plane is None or storage_class is None:
        return ApprovalCheck(label, Verdict.WARN, "The data plane does not report it.")
    if (budget := storage_budget(plane, storage_class)) is None:
        return ApprovalCheck(label, Verdict.GOOD, f"No budget limits the {storage_class} storage.")
    old, new = (
        each.instances * parse_bytes(each.storage) for each in (preview.before, preview.after)
    )
    left = max(budget - plane.status.booked_bytes.get(storage_class, 0), 0)
    if new - old > left:
        words = f"It needs {format_bytes(new - old)} of {storage_class} storage, and"
        return ApprovalCheck(label, Verdict.BAD, f"{words} {format_bytes(left)} is left.")
    then = left - (new - old)
    words = f"{format_bytes(then)} of {storage_class} storage would be left."
    return ApprovalCheck(label, Verdict.WARN if then < budget / 10 else Verdict.GOOD, words)


_CHECKS = {
    CheckKind.HEALTH: _check_health,
    CheckKind.REPLICATION_LAG: _check_replication_lag,
    CheckKind.LAST_BACKUP: _check_last_backup,
    CheckKind.LAST_DRILL: _check_last_drill,
    CheckKind.CAPACITY: _check_capacity,
}
