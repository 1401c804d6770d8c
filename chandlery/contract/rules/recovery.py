"""Finds the backup from which a point in time can be recovered."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from chandlery.contract.errors import RefusedError, refusal
from chandlery.contract.kinds import ServiceBackup
from chandlery.contract.reasons import Reason

TimeRange = tuple[datetime, datetime]


def invalid_source_error(message: str, field: str = "") -> RefusedError:
    return refusal(Reason.RESTORE_SOURCE_INVALID, message, field)


def parse_target_time(text: str, field: str) -> datetime:
    """Parses a target time. It must have a time zone, or it would be ambiguous."""
    try:
        time = datetime.fromisoformat(text)
        if time.tzinfo and not time.microsecond:
            return time.astimezone(UTC)
    except (ValueError, OverflowError):
        pass
    raise invalid_source_error(
        "Write whole seconds with a zone, as in 2026-03-01T12:00:00Z.", field
    )


def recoverable_range(backup: ServiceBackup, now: datetime) -> TimeRange | None:
    window = backup.status.backup.recovery_window
    if window is None or not backup.usable or backup.deleting:
        return None
    latest = now if window.open else window.latest
    return (window.earliest, latest) if window.earliest <= latest else None


def recoverable_ranges(backups: Iterable[ServiceBackup], now: datetime) -> list[TimeRange]:
    """Returns the recoverable periods, oldest first, with overlaps merged."""
    joined: list[TimeRange] = []
    for start, end in sorted(filter(None, (recoverable_range(backup, now) for backup in backups))):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined


def find_backup_for_time(
    backups: Sequence[ServiceBackup], time: datetime, now: datetime, field: str
) -> ServiceBackup:
    """Returns the newest backup that ended before `time` and whose archive covers it."""
    covering = [
        (span[0], backup)
        for backup in backups
        if (span := recoverable_range(backup, now)) and span[0] <= time <= span[1]
    ]
    if covering:
        return max(covering, key=lambda pair: pair[0])[1]
    ranges = [
        f"{start:%Y-%m-%d %H:%M:%S} to {end:%Y-%m-%d %H:%M:%S}"
        for start, end in recoverable_ranges(backups, now)
    ]
    remedy = (
        f"Choose from {' or '.join(ranges[-3:])} UTC."
        if ranges
        else "Only a backup itself can be restored."
    )
    raise invalid_source_error(f"{time:%Y-%m-%d %H:%M:%S} UTC cannot be recovered. {remedy}", field)


def require_usable_backup(backup: ServiceBackup | None, field: str) -> ServiceBackup:
    if backup is None:
        raise invalid_source_error("This service has no such backup.", field)
    if not backup.usable or backup.deleting:
        cause = "has expired" if backup.status.recovery else "did not complete"
        raise invalid_source_error(f"The backup {backup.name} {cause}.", field)
    return backup
