"""Warnings that a service is nearing a limit."""

from dataclasses import dataclass
from datetime import datetime

from chandlery.contract.kinds import ManagedService
from chandlery.contract.kinds.common import OperationType
from chandlery.contract.kinds.service_status import ServiceCondition
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.storage_blocks import get_storage_block

PRESSURE_LEVELS = {90: Reason.OVER_90_PERCENT, 80: Reason.OVER_80_PERCENT}
# A value that hovers around a level must not raise its warning again and again.
_HYSTERESIS_PERCENT = 5


@dataclass(frozen=True)
class PressureMetric:
    metric: str
    condition: ServiceCondition
    remedy: OperationType


PRESSURE_METRICS = (
    PressureMetric("storage", ServiceCondition.STORAGE_PRESSURE, OperationType.EXPAND_STORAGE),
    PressureMetric(
        "connections", ServiceCondition.CONNECTION_PRESSURE, OperationType.UPDATE_PARAMETERS
    ),
)


_MEMORY = PressureMetric("memory", ServiceCondition.MEMORY_PRESSURE, OperationType.RESIZE)
"""It warns only after a kill, since engines fill their memory with caches on purpose."""
_WARNING_LEVELS = {100: Reason.OUT_OF_MEMORY, **PRESSURE_LEVELS}


@dataclass(frozen=True)
class PressureWarning:
    watched: PressureMetric
    level: int
    message: str
    since: datetime | None

    @property
    def label(self) -> str:
        if self.watched is _MEMORY:
            return "Ran out of memory"
        return f"{self.watched.metric.capitalize()} {self.level}%"

    @property
    def title(self) -> str:
        if self.watched is _MEMORY:
            return "The service ran out of memory"
        return f"The service is nearing the limit of its {self.watched.metric}"


def pressure_level(used: float, limit: float, before: int) -> int:
    """Returns the warning level in percent: 90, 80 or 0. `before` is the previous level."""
    for level in PRESSURE_LEVELS:
        if 100 * used >= limit * (level - _HYSTERESIS_PERCENT * (before >= level)):
            return level
    return 0


def is_at_connection_limit(service: ManagedService) -> bool:
    connectivity = service.status.condition(ServiceCondition.CONNECTIVITY_READY)
    return connectivity is not None and connectivity.reason == Reason.AT_CONNECTION_LIMIT


def visible_pressure_warnings(service: ManagedService) -> list[PressureWarning]:
    """Returns the warnings, except for a limit that the status already reports as reached."""
    reached = {
        ServiceCondition.CONNECTION_PRESSURE: is_at_connection_limit(service),
        ServiceCondition.STORAGE_PRESSURE: get_storage_block(service) is not None,
    }
    warnings = pressure_warnings(service)
    return [warning for warning in warnings if not reached.get(warning.watched.condition)]


def pressure_warnings(service: ManagedService) -> list[PressureWarning]:
    return [
        PressureWarning(watched, level, condition.message, condition.last_transition_time)
        for watched in (*PRESSURE_METRICS, _MEMORY)
        if (condition := service.status.condition(watched.condition)) and not service.deleting
        for level, reason in _WARNING_LEVELS.items()
        if condition.reason == reason
    ]
