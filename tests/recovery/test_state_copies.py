"""Which copies of the installation's state are kept."""

from datetime import UTC, datetime, timedelta

from chandlery.stack.recovery.state_copies import StateCopy, list_expired

NOW = datetime(2027, 3, 1, 12, 30, tzinfo=UTC)


def make_copies(writer, ages):
    return [StateCopy(number, NOW - age, writer) for number, age in enumerate(sorted(ages)[::-1])]


def test_the_newest_ten_and_one_for_each_hour_and_day_are_kept():
    copies = make_copies("aa", [timedelta(minutes=10 * step) for step in range(6 * 24 * 40)])

    kept = sorted(set(copies) - set(list_expired(copies, "aa", NOW)))

    assert kept[-10:] == copies[-10:]
    assert {copy.time.hour for copy in kept if NOW - copy.time < timedelta(days=1)} == {*range(24)}
    assert len({copy.time.date() for copy in kept}) == 36
    assert len(kept) <= 10 + 25 + 36


def test_the_last_copies_outlive_a_long_stop():
    copies = make_copies("aa", [timedelta(days=100 + step) for step in range(12)])

    assert list_expired(copies, "aa", NOW) == copies[:2]


def test_an_earlier_homes_copies_expire_by_age_alone():
    earlier = make_copies("aa", [timedelta(days=36), *(timedelta(seconds=n) for n in range(30))])

    assert list_expired(earlier, "bb", NOW) == earlier[:1]
