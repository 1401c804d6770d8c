"""Quantities, times, versions, names and addresses."""

from datetime import UTC, datetime, timedelta

import typer
from django.forms import ValidationError
from hypothesis import example
from hypothesis import strategies as st

from chandlery.adapters.guarded_http import InvalidUrlError, parse_target
from chandlery.cli.client.errors import CliError
from chandlery.cli.client.logins import is_unencrypted, normalize_console_url
from chandlery.cli.client.options import parse_timeout
from chandlery.contract import quantities
from chandlery.contract.errors import RefusedError
from chandlery.contract.kinds.common import Window
from chandlery.contract.names import derived_name, is_dns_label
from chandlery.contract.quantities import QuantityError
from chandlery.contract.rules import plans, schedules
from chandlery.contract.rules.recovery import parse_target_time
from chandlery.contract.rules.registry.hosts import extract_host
from chandlery.core.accounts.forms.organizations import LimitsForm
from console.brokers.forms.brokers import NameListField
from console.registries.forms.fields import IntervalField, MappingsField
from tests.fuzz.inputs import fuzz, mutated_text, try_parse

NOW = datetime(2026, 3, 1, 12, 30, tzinfo=UTC)
QUANTITIES = mutated_text("1.5Gi", "500m", "2", "1e3", ".5", words=["Ki", "E", "e-", "n", "GB"])
URLS = mutated_text(
    "https://hooks.example:8443/a/b?c=d#e",
    "http://[2001:db8::1]/",
    "console.example",
    words=["%2F", "%25", "xn--", "::", "user@", ":0"],
)


@fuzz(QUANTITIES)
def test_a_quantity_round_trips(text):
    for parse, write, show in (
        (quantities.parse_bytes, quantities.bytes_quantity, quantities.format_bytes),
        (quantities.parse_millicores, quantities.cpu_quantity, quantities.format_cpu),
    ):
        if (amount := try_parse(QuantityError, parse, text)) is not None:
            assert show(amount)[0].isdigit()
            assert parse(write(amount)) == amount


@fuzz(QUANTITIES)
def test_an_accepted_budget_is_not_negative(text):
    form = LimitsForm({"services": text, "cpu": text, "memory": text})
    assert form.errors or all(limit >= 0 for limit in form.limits())


@fuzz(
    mutated_text(
        "0 1 * * *",
        "*/15 2-4 1,15 * MON-FRI",
        "0 0 L FEB *",
        "5 4 * * 5#2",
        words=["L", "LW", "W", "5L", "#5", "29", "31", "/0", "SUN", "7"],
    )
)
@example("0 0 * 2 1#5")
@example(f"*/{'9' * 5000} * * * *")
def test_a_schedule_that_is_accepted_can_be_run_and_shown(text):
    if (
        gap := try_parse(schedules.ScheduleError, schedules.shortest_gap_minutes, text)
    ) is not None:
        first, second = schedules.next_runs(text, NOW, 2)
        assert schedules.last_due(text, NOW) <= NOW < first
        assert schedules.last_due(text, second) == second >= first + timedelta(minutes=gap)
        assert "UTC" in schedules.format_schedule(text)


@fuzz(
    mutated_text("Mon", "Any"),
    st.integers(-1, 24),
    st.sampled_from([-1, 0, 1, 60, 1440, 1441, 2**63]),
)
def test_a_window_that_is_accepted_opens_within_a_week(day, hour, minutes):
    fields = {"day": day, "startHour": hour, "durationMinutes": minutes}
    if window := try_parse(ValueError, Window.model_validate, fields):
        assert abs(schedules.window_opens_at(window, NOW) - NOW) <= timedelta(days=7)


@fuzz(mutated_text("2026-03-01T12:00:00Z", "0001-01-01 00:00+09:00", "9999-12-31T23:59:59-01:00"))
def test_an_accepted_target_time_is_utc_and_round_trips(text):
    if target := try_parse(RefusedError, parse_target_time, text, "targetTime"):
        assert (target.tzinfo, target.microsecond) == (UTC, 0)
        assert parse_target_time(target.isoformat(), "targetTime") == target


@fuzz(mutated_text("90s", "1.5 h", "5 minutes", "10"))
def test_an_accepted_duration_is_in_range(text):
    assert 0 <= (try_parse(typer.BadParameter, parse_timeout, text) or 0) < 10**13
    if interval := try_parse(ValidationError, IntervalField().clean, text):
        assert IntervalField().clean(interval) == interval
        assert parse_timeout(interval) >= 1


@fuzz(mutated_text("registry.example:5000/postgresql:17.10-bookworm@sha256:ab", "mysql:v8.4.2"))
@example("postgresql:" + "9" * 5000)
def test_an_image_version_is_in_its_series_and_sortable(image):
    if release := plans.image_release(image):
        assert plans.is_in_series(release, plans.major_version(release))
        assert plans.version_key(f"{release}.1") > plans.version_key(release)


@fuzz(mutated_text("orders", "a" * 63, words=["-"]), mutated_text("uid"))
def test_a_name_derived_from_a_dns_label_is_a_dns_label(stem, unique):
    assert is_dns_label(derived_name(stem, unique)) or not is_dns_label(stem)


@fuzz(URLS)
def test_a_url_that_is_accepted_can_be_requested(text):
    if target := try_parse(InvalidUrlError, parse_target, text):
        assert (target.origin + target.path).isascii()
        assert 0 < target.port < 2**16
        again = parse_target(target.origin + target.path)
        assert (again.host, again.port) == (target.host, target.port)


@fuzz(URLS)
def test_any_url_can_be_normalized_and_its_host_extracted(text):
    assert len(extract_host(text)) <= len(text)
    if url := try_parse(CliError, normalize_console_url, text):
        assert normalize_console_url(url) == url
        assert not (is_unencrypted(url) and url.startswith("https:"))


@fuzz(mutated_text('small, "two words" large', "plan: `plan id`\n.region = region,\ntier"))
@example('"small," large')
@example("plan: `plan `")
def test_a_list_field_round_trips(text):
    for field in (NameListField("Plans"), MappingsField(required=False)):
        if (read := try_parse(ValidationError, field.clean, text)) is not None:
            assert field.clean(field.prepare_value(read)) == read
