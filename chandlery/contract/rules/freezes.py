"""Which change freezes cover a project, and which operations they hold back."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from chandlery.contract.kinds import ChangeFreeze, ManagedService
from chandlery.contract.kinds.change_freeze import ChangeFreezePeriod
from chandlery.contract.kinds.common import OperationType, Risk
from chandlery.contract.kinds.service_status import ServiceCondition, ServicePhase
from chandlery.contract.rules.remedies import REMEDY_OPERATIONS, member_failure
from chandlery.contract.rules.schedules import format_time

_REPAIR_OPERATIONS = REMEDY_OPERATIONS | {OperationType.RESTORE_IN_PLACE}


def freezes_for_organization(
    freezes: Iterable[ChangeFreeze], organization: str | None, now: datetime
) -> list[ChangeFreezePeriod]:
    """Returns the current and future freezes of an organization and the fleet, soonest first."""
    periods = [
        ChangeFreezePeriod(starts_at=spec.starts_at, ends_at=spec.ends_at, reason=spec.reason)
        for spec in (freeze.spec for freeze in freezes)
        if spec.organization in (None, organization) and spec.ends_at > now
    ]
    return sorted(periods, key=lambda period: (period.starts_at, period.ends_at, period.reason))


def is_disruptive(type_: OperationType, risk: Risk | None, service: ManagedService) -> bool:
    """Whether a freeze holds the operation. Repairing a service that is down interrupts nobody."""
    if risk in (None, Risk.LOW) or type_ is OperationType.FAILOVER:
        return False
    broken = member_failure(service) or service.status.phase is ServicePhase.FAILED
    down = broken and not service.status.is_true(ServiceCondition.CONNECTIVITY_READY)
    return not (down and type_ in _REPAIR_OPERATIONS)


def freeze_at(freezes: Sequence[ChangeFreezePeriod], time: datetime) -> ChangeFreezePeriod | None:
    """Returns the freeze in force at a time; of several, the one that ends last."""
    in_force = (freeze for freeze in freezes if freeze.starts_at <= time < freeze.ends_at)
    return max(in_force, key=lambda freeze: freeze.ends_at, default=None)


def first_unfrozen_time(freezes: Sequence[ChangeFreezePeriod], time: datetime) -> datetime:
    """Returns the first time from `time` on that no freeze covers."""
    while freeze := freeze_at(freezes, time):
        time = freeze.ends_at
    return time


def format_freeze(freeze: ChangeFreezePeriod) -> str:
    return (
        f"“{freeze.reason}”, from {format_time(freeze.starts_at)} to {format_time(freeze.ends_at)}"
    )
