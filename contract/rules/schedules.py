"""Maintenance windows and backup schedules, all in UTC."""

from datetime import UTC, datetime, timedelta

from cronsim import CronSim, CronSimError

from contract.kinds.common import Window

_DAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


class ScheduleError(ValueError):
    pass


def window_opens_at(window: Window, now: datetime) -> datetime:
    """The start of the window that is open at `now`, or else of the next one."""
    today = now.astimezone(UTC).replace(hour=window.start_hour, minute=0, second=0, microsecond=0)
    # Yesterday's window may still be open after midnight.
    starts = (today + timedelta(days=offset) for offset in range(-1, 8))
    return next(
        start
        for start in starts
        if window.day in ("Any", _DAYS[start.weekday()])
        and now < start + timedelta(minutes=window.duration_minutes)
    )


def show_window(window: Window) -> str:
    day = "Daily" if window.day == "Any" else window.day
    return f"{day} {window.start_hour:02}:00 UTC, for {window.duration_minutes} min"


def last_due(schedule: str, now: datetime) -> datetime:
    """The latest time, up to `now`, that a five-field cron schedule names."""
    if len(schedule.split()) != 5:
        raise ScheduleError(f"“{schedule}” is not a cron schedule of five fields.")
    try:
        return next(CronSim(schedule, now.astimezone(UTC) + timedelta(seconds=1), reverse=True))
    except (CronSimError, StopIteration) as error:
        raise ScheduleError(f"“{schedule}” is not a cron schedule that ever runs.") from error


def show_schedule(schedule: str) -> str:
    match schedule.split():
        case [minute, hour, "*", "*", "*"] if minute.isdigit() and hour.isdigit():
            return f"Daily at {int(hour):02}:{int(minute):02} UTC"
    return f"{CronSim(schedule, datetime.min.replace(tzinfo=UTC)).explain()} (UTC)"
