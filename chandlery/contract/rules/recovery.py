"""Which backup recovers which moment."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

from chandlery.contract.errors import Refused, refusal
from chandlery.contract.kinds import ServiceBackup
from chandlery.contract.reasons import Reason

Span = tuple[datetime, datetime]


def invalid_source(message: str, field: str = "") -> Refused:
    return refusal(Reason.RESTORE_SOURCE_INVALID, message, field)


def parse_moment(text: str, field: str) -> datetime:
    """With no zone it would mean different moments to different readers."""
    try:
        moment = datetime.fromisoformat(text)
        if moment.tzinfo and not moment.microsecond:
            return moment.astimezone(UTC)
    except (ValueError, OverflowError):
        pass
    raise invalid_source("Write whole seconds with a zone, as in 2026-03-01T12:00:00Z.", field)


def span_of(backup: ServiceBackup, now: datetime) -> Span | None:
    window = backup.status.backup.recovery_window
    if window is None or not backup.usable or backup.deleting:
        return None
    latest = now if window.open else window.latest
    return (window.earliest, latest) if window.earliest <= latest else None


def spans(backups: Iterable[ServiceBackup], now: datetime) -> list[Span]:
    """What can be recovered, oldest first, with overlaps joined."""
    joined: list[Span] = []
    for start, end in sorted(filter(None, (span_of(each, now) for each in backups))):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined


def backup_for(
    backups: Sequence[ServiceBackup], moment: datetime, now: datetime, field: str
) -> ServiceBackup:
    """The newest that ended before the moment, and whose archive reaches it."""
    covering = [
        (span[0], each)
        for each in backups
        if (span := span_of(each, now)) and span[0] <= moment <= span[1]
    ]
    if covering:
        return max(covering, key=lambda each: each[0])[1]
    ranges = [
        f"{start:%Y-%m-%d %H:%M:%S} to {end:%Y-%m-%d %H:%M:%S}"
        for start, end in spans(backups, now)
    ]
    remedy = (
        f"Choose from {' or '.join(ranges[-3:])} UTC."
        if ranges
        else "Only a backup itself can be restored."
    )
    raise invalid_source(f"{moment:%Y-%m-%d %H:%M:%S} UTC cannot be recovered. {remedy}", field)


def check_usable(backup: ServiceBackup | None, field: str) -> ServiceBackup:
    if backup is None:
        raise invalid_source("This service has no such backup.", field)
    if not backup.usable or backup.deleting:
        cause = "has expired" if backup.status.recovery else "did not complete"
        raise invalid_source(f"The backup {backup.name} {cause}.", field)
    return backup
