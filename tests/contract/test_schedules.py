from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chandlery.contract.kinds.common import Window
from chandlery.contract.rules.schedules import (
    ScheduleError,
    last_due,
    shortest_gap_minutes,
    window_opens_at,
)

MONDAY = datetime(2026, 1, 5, tzinfo=UTC)


def test_a_window_stays_open_past_midnight():
    window = Window(day="Sun", start_hour=23, duration_minutes=120)
    assert window_opens_at(window, MONDAY + timedelta(minutes=59)) == MONDAY - timedelta(hours=1)
    assert window_opens_at(window, MONDAY + timedelta(minutes=60)) == MONDAY + timedelta(
        days=6, hours=23
    )


@given(
    st.builds(
        Window,
        day=st.sampled_from(["Mon", "Sun", "Any"]),
        startHour=st.integers(0, 23),
        durationMinutes=st.integers(1, 1440),
    ),
    st.integers(0, 14 * 24 * 60),
)
def test_the_window_found_has_not_closed_and_opens_within_a_week(window, minutes):
    now = MONDAY + timedelta(minutes=minutes)
    opens = window_opens_at(window, now)
    assert now - timedelta(minutes=window.duration_minutes) < opens <= now + timedelta(days=7)
    assert window.day in ("Any", f"{opens:%a}")


def test_a_daily_schedule_is_due_once_a_day_in_utc():
    one = MONDAY + timedelta(hours=1)
    assert last_due("0 1 * * *", one) == last_due("0 1 * * *", one + timedelta(hours=23)) == one
    assert last_due("0 1 * * *", one - timedelta(seconds=1)) == one - timedelta(days=1)


@pytest.mark.parametrize("schedule", ["@daily", "0 0 1 * * *", "61 * * * *", "0 0 30 2 *", ""])
def test_what_is_not_five_field_cron_is_refused(schedule):
    with pytest.raises(ScheduleError):
        last_due(schedule, MONDAY)


@pytest.mark.parametrize(
    ("schedule", "minutes"),
    [
        ("0 * * * *", 60),
        ("10,50 0,23 * * *", 20),
        ("0 2 * * *", 1440),
        ("0 1,23 * * mon", 1320),
        ("59 23 1,31 * *", 1440),
        ("* * 1 1 *", 1),
    ],
)
def test_the_shortest_gap_is_found_also_across_midnight_and_months(schedule, minutes):
    assert shortest_gap_minutes(schedule) == minutes
