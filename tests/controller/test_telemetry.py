import pytest

from chandlery.contract.rules.pressure import pressure_level
from chandlery.contract.telemetry import CHART_PERIODS, MAX_LOG_LINES
from chandlery.controller.families.postgresql.blueprint import BLUEPRINT
from chandlery.controller.metrics_recorder import MetricsRecorder
from chandlery.controller.planes.interface import MetricReading
from chandlery.controller.telemetry.logs import redact_and_search

START = 1_800_000_000 - 1_800_000_000 % 3600
HOUR, WEEK = CHART_PERIODS["hour"], CHART_PERIODS["week"]


@pytest.fixture
def recorder(tmp_path):
    return MetricsRecorder(tmp_path / "metrics.sqlite3")


def feed(recorder, key, values, service="one", limit=None):
    for second, value in values.items():
        readings = {key: MetricReading({"db-1": value}, limit)}
        recorder.record(service, BLUEPRINT.metrics, readings, START + second)


def test_a_step_holds_the_mean_and_the_newest_limit_and_a_gap_stays_a_gap(recorder, tmp_path):
    feed(recorder, "connections", {0: 2, 10: 4}, limit=97)
    feed(recorder, "connections", {60: 9}, limit=97)
    feed(recorder, "connections", {70: 9}, limit=197)
    feed(recorder, "connections", {70: 50}, service="other")
    chart = (
        MetricsRecorder(tmp_path / "metrics.sqlite3")
        .read("one", HOUR, START + 70)
        .charts["connections"]
    )
    assert (chart.series["db-1"][-4:], chart.limit) == ([None, 3, None, 9], 197)
    assert recorder.read("one", WEEK, START + 70).charts["connections"].series["db-1"][-1] == 6


def test_a_total_becomes_a_rate_and_a_restart_is_no_negative_one(recorder):
    feed(recorder, "transactions", {0: 1000, 30: 1300, 60: 5, 90: 65})
    series = recorder.read("one", HOUR, START + 90).charts["transactions"].series["db-1"]
    assert series[-4:] == [None, 10, None, 2]


def test_what_is_older_than_its_period_or_of_a_deleted_service_is_dropped(recorder):
    feed(recorder, "storage", {0: 1, 7200: 2})
    assert recorder.read("one", HOUR, START).charts == {}
    assert recorder.read("one", WEEK, START).charts != {}
    recorder.delete("one")
    assert recorder.read("one", WEEK, START + 7200).charts == {}


def test_a_warning_rises_at_its_level_and_falls_only_well_below_it():
    levels, level = [], 0
    for used in (79, 80, 76, 90, 86, 84, 74, 79):
        levels.append(level := pressure_level(used, 100, level))
    assert levels == [0, 80, 80, 90, 90, 80, 0, 0]


@pytest.mark.parametrize(
    "typed",
    [
        "password 'hunter2'",
        "PASSWORD\n\t'it''s hunter2'",
        "PASSWORD E'\\'hunter2'",
        "PASSWORD $x$hunter2$x$",
        "PASSWORD'hunter2'",
        "PASSWORD ''hunter2''",
        'PASSWORD "hunter2"',
        "password=hunter2",
        "ours-hunter2",
    ],
)
def test_a_password_can_be_neither_read_nor_searched_for_in_a_log(typed):
    text = f"STATEMENT: ALTER ROLE x {typed} LOGIN\nLOG: next\n"
    lines = redact_and_search(text, ["ours-hunter2"], "")
    assert ("hunter2" in str(lines), lines[-1]) == (False, "LOG: next")
    assert redact_and_search(text, ["ours-hunter2"], "hunter") == []


def test_an_open_quote_hides_only_its_own_entry():
    text = "STATEMENT: PASSWORD 'hunter2\n\tstill hunter2\nLOG: it's next\n"
    assert redact_and_search(text, [], "") == ["STATEMENT: PASSWORD (redacted)", "LOG: it's next"]


def test_an_error_does_not_quote_the_password_and_other_talk_of_passwords_stays():
    text = 'ERROR: syntax error at or near "hunter2"\nSTATEMENT: ALTER ROLE x PASSWORD "hunter2"\n'
    assert "hunter2" not in str(redact_and_search(text, [], ""))
    refused = 'FATAL: password authentication failed for user "app"'
    assert redact_and_search(refused, [], "") == [refused]


def test_a_log_gives_its_newest_matching_lines():
    text = "".join(f"line {number} {'odd' if number % 2 else 'even'}\n" for number in range(2000))
    lines = redact_and_search(text, [], " ODD line")
    assert (len(lines), lines[-1]) == (MAX_LOG_LINES, "line 1999 odd")
