"""Lays out the recovery windows on a timeline from the oldest backup to now."""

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
    """Each backup's position, as a percentage, and its time."""


def build_timeline(backups: Sequence[ServiceBackup], now: datetime) -> RecoveryTimeline | None:
    ends = [at for backup in backups if (at := backup.status.backup.completed_at)]
    if not ends:
        return None
    first = min(ends)
    length = max((now - first).total_seconds(), 1)

    def share(start: datetime, end: datetime) -> str:
        return f"{min(100 * (end - start).total_seconds() / length, 100):.2f}%"

    spans = [
        TimelineSpan(start, None if end == now else end, share(first, start), share(start, end))
        for start, end in recoverable_ranges(backups, now)
    ]
    return RecoveryTimeline(first, spans, [(share(first, at), at) for at in ends])
