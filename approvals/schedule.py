"""What will run in which maintenance window."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta

from mirror.models import Operation
from services.requests import Request, read_requests


@dataclass(frozen=True)
class Slot:
    opens: datetime
    closes: datetime
    requests: list[Request]


def slots() -> list[Slot]:
    """Soonest first. A request that still awaits approval is under the first that it could have."""
    found: dict[tuple[datetime, datetime], list[Request]] = defaultdict(list)
    for request in read_requests(
        Operation.objects.filter(scheduled=True).order_by("created_at", "id")
    ):
        if (opens := request.next_window) and request.service and request.service.window:
            closes = opens + timedelta(minutes=request.service.window.duration_minutes)
            found[opens, closes].append(request)
    return [Slot(*times, found[times]) for times in sorted(found)]
