"""What can be recovered, laid out on a line from the oldest backup to now."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from chandlery.contract.kinds import ServiceBackup
from chandlery.contract.rules.recovery import recoverable_ranges


@dataclass(frozen=True)
class TimelineSpan:
    start: datetime
    end: datetime | None
    """None while it reaches the present."""
    left: str
    width: str


@dataclass(frozen=True)
class RecoveryTimeline:
    start: datetime
    spans: list[TimelineSpan]
    backup_marks: list[tuple[str, datetime]]
    """Where each backup lies."""


def build_timeline(backups: Sequence[ServiceBackup], now: datetime) -> RecoveryTimeline | None:
    ends = [at for each in backups if (at := each.status.backup.completed_at)]
    if not ends:
        return None
    first = min(ends)
    length = max((now - first).total_seconds(), 1)

    def share(start: datetime, end: datetime) -> str:
        return f"{min(100 * (end - start).total_seconds() / length, 100):.2f}%"

    stretches = [
        TimelineSpan(start, None if end == now else end, share(first, start), share(start, end))
        for start, end in recoverable_ranges(backups, now)
    ]
    return RecoveryTimeline(first, stretches, [(share(first, at), at) for at in ends])
