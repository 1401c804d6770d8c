"""Warnings that a service is nearing a limit."""

from dataclasses import dataclass
from datetime import datetime

from chandlery.contract.kinds import ManagedService
from chandlery.contract.kinds.common import OperationType
from chandlery.contract.kinds.service_status import ServiceCondition
from chandlery.contract.reasons import Reason

LEVELS = {90: Reason.OVER_90_PERCENT, 80: Reason.OVER_80_PERCENT}
# A value that hovers around a level must not raise its warning again and again.
_SLACK = 5


@dataclass(frozen=True)
class Watched:
    metric: str
    condition: ServiceCondition
    remedy: OperationType


WATCHED = (
    Watched("storage", ServiceCondition.STORAGE_PRESSURE, OperationType.EXPAND_STORAGE),
    Watched("connections", ServiceCondition.CONNECTION_PRESSURE, OperationType.UPDATE_PARAMETERS),
)


@dataclass(frozen=True)
class Pressure:
    watched: Watched
    level: int
    message: str
    since: datetime | None


def level_for(used: float, limit: float, before: int) -> int:
    """90, 80 or 0."""
    return next(
        (each for each in LEVELS if 100 * used >= limit * (each - _SLACK * (before >= each))), 0
    )


def is_at_connection_limit(service: ManagedService) -> bool:
    connectivity = service.status.condition(ServiceCondition.CONNECTIVITY_READY)
    return connectivity is not None and connectivity.reason == Reason.AT_CONNECTION_LIMIT


def warnings_of(service: ManagedService) -> list[Pressure]:
    """The limits that it is nearing, without one that its state already says it has reached."""
    reached = ServiceCondition.CONNECTION_PRESSURE if is_at_connection_limit(service) else None
    return [each for each in pressures_of(service) if each.watched.condition != reached]


def pressures_of(service: ManagedService) -> list[Pressure]:
    return [
        Pressure(watched, level, condition.message, condition.last_transition_time)
        for watched in WATCHED
        if (condition := service.status.condition(watched.condition)) and not service.deleting
        for level, reason in LEVELS.items()
        if condition.reason == reason
    ]
