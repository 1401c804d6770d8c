"""What will run when: in a maintenance window, at a provider's time, or after a freeze."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from chandlery.core.mirror.models import Operation
from services.operation_info import OperationInfo, describe_operations


@dataclass(frozen=True)
class ScheduleSlot:
    opens: datetime
    closes: datetime | None
    """None unless it is a maintenance window."""
    requests: list[OperationInfo]


def list_schedule_slots() -> list[ScheduleSlot]:
    """Groups requests by start, soonest first. An unapproved one is in its earliest slot."""
    slots: dict[tuple[datetime, datetime | None], list[OperationInfo]] = defaultdict(list)
    rows = Operation.objects.filter(scheduled=True).order_by("created_at", "id")
    for request in describe_operations(rows):
        timing = request.timing
        if opens := timing.starts or (request.preview.frozen_until if request.preview else None):
            slots[opens, timing.ends if timing.in_window else None].append(request)
    by_time = sorted(slots, key=lambda times: (times[0], times[1] or times[0]))
    return [ScheduleSlot(*times, slots[times]) for times in by_time]
