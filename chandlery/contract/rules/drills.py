from datetime import datetime

from chandlery.contract.kinds import ManagedService
from chandlery.contract.rules.schedules import last_due


def is_drill_due(service: ManagedService, now: datetime) -> bool:
    """Only the latest slot counts, so a night spent switched off yields one drill."""
    pins, last = service.status.pins, service.status.last_drill
    schedule = pins.plan.backup.drill_schedule if pins else None
    since = last.started_at if last else service.created_at
    return schedule is not None and last_due(schedule, now) > since
