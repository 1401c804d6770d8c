"""Maintenance windows and backup schedules, all in UTC."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from itertools import chain, islice, pairwise, takewhile

from cronsim import CronSim, CronSimError

from chandlery.contract.kinds.common import Window

DAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_SCHEDULE_HINT = "Schedules are in UTC and take no time zone: “0 3 * * *” is daily at 03:00 UTC."


class ScheduleError(ValueError):
    pass


def window_opens_at(window: Window, now: datetime) -> datetime:
    """Returns the start of the window that is open at `now`, or else of the next one."""
    today = now.astimezone(UTC).replace(hour=window.start_hour, minute=0, second=0, microsecond=0)
    # Yesterday's window may still be open after midnight.
    starts = (today + timedelta(days=offset) for offset in range(-1, 8))
    return next(
        start
        for start in starts
        if window.day in ("Any", DAYS[start.weekday()]) and now < window_closes_at(window, start)
    )


def window_closes_at(window: Window, opens: datetime) -> datetime:
    return opens + timedelta(minutes=window.duration_minutes)


def format_time(time: datetime) -> str:
    return f"{time.astimezone(UTC):%a %d %b at %H:%M} UTC"


def format_timestamp(time: datetime) -> str:
    """Formats a time as annotations hold it, which is the only form that admission accepts."""
    return f"{time.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"


def format_window(window: Window) -> str:
    day = "Daily" if window.day == "Any" else window.day
    return f"{day} {window.start_hour:02}:00 UTC, for {window.duration_minutes} min"


def _iter_runs(schedule: str, start: datetime, *, reverse: bool = False) -> Iterator[datetime]:
    if len(schedule.split()) != 5:
        raise ScheduleError(
            f"“{schedule[:120]}” is not a cron schedule of five fields. {_SCHEDULE_HINT}"
        )
    try:
        runs = CronSim(schedule, start, reverse=reverse)
        return chain([next(runs)], runs)
    except (CronSimError, StopIteration, ValueError) as error:
        message = f"“{schedule[:120]}” is not a cron schedule that ever runs. {_SCHEDULE_HINT}"
        raise ScheduleError(message) from error


def last_due(schedule: str, now: datetime) -> datetime:
    """Returns the latest time, up to `now`, that a five-field cron schedule names."""
    return next(_iter_runs(schedule, now.astimezone(UTC) + timedelta(seconds=1), reverse=True))


def next_runs(schedule: str, now: datetime, count: int) -> list[datetime]:
    return list(islice(_iter_runs(schedule, now.astimezone(UTC)), count))


@lru_cache(maxsize=256)
def shortest_gap_minutes(schedule: str) -> int:
    """Returns the shortest gap between two runs.

    Every day on which a schedule runs has the same times, so days and times are checked separately.
    """
    start = datetime(2000, 1, 1, tzinfo=UTC) - timedelta(seconds=1)
    first = next(_iter_runs(schedule, start))
    times = list(takewhile(lambda run: run.date() == first.date(), _iter_runs(schedule, start)))
    midnights = _iter_runs(" ".join(["0", "0", *schedule.split()[2:]]), start)
    # The calendar repeats after 400 years, and a rare day's 400th would lie past its end.
    days = takewhile(lambda day: day.year < start.year + 400, islice(midnights, 400))
    overnight = (later - earlier - (times[-1] - first) for earlier, later in pairwise(days))
    gaps = chain((later - earlier for earlier, later in pairwise(times)), overnight)
    return min(gaps, default=timedelta.max) // timedelta(minutes=1)


def format_schedule(schedule: str) -> str:
    match schedule.split():
        case [minute, hour, "*", "*", "*"] if minute.isdigit() and hour.isdigit():
            return f"Daily at {int(hour):02}:{int(minute):02} UTC"
    return f"{CronSim(schedule, datetime.min.replace(tzinfo=UTC)).explain()} (UTC)"
