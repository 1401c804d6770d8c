"""Pages and error messages state sizes, schedules and hibernation accurately."""

import pytest

from chandlery.contract.quantities import bytes_quantity, format_bytes, parse_bytes
from chandlery.contract.rules.entitlements import schedule_error
from chandlery.core.accounts.commands.organizations import OrganizationLimits
from tests.helpers import catalog, fleet


@pytest.mark.parametrize("hibernated", [False, True])
def test_a_hibernated_service_promises_no_backup_and_no_rotation(pages, hibernated):
    service = fleet.service()
    service.status.effective_configuration.hibernated = hibernated
    pages.put(catalog.to_manifest(service), fleet.backup(service), *fleet.access_objects(service))
    client = pages.client("tenant")
    backups = client.get("/p/acme-shop/services/orders/backups/").text
    assert ("Backups are paused" in backups, "Next:" in backups) == (hibernated, not hibernated)
    access = client.get("/p/acme-shop/services/orders/access/").text
    assert ("Paused while hibernated" in access) == hibernated


@pytest.mark.parametrize("size", ["64G", "64Gi", "1500M", "1000Mi", "125Gi", "1023"])
def test_a_size_is_written_back_as_it_was_given(size):
    assert bytes_quantity(parse_bytes(size)) == size


def test_small_sizes_have_a_unit_too():
    assert [format_bytes(size) for size in (699832, 1024, 12)] == ["683.4 KiB", "1 KiB", "12 bytes"]


def test_limits_are_recorded_as_they_are_given():
    recorded = OrganizationLimits(0, 1500, parse_bytes("64G")).to_json()
    assert recorded == {"services": "no limit", "cpu": "1500m", "memory": "64G"}


@pytest.mark.parametrize("schedule", ["CRON_TZ=Europe/Paris 0 3 * * *", "0 3 * * CET"])
def test_a_schedule_with_a_time_zone_is_refused_with_a_hint_about_utc(schedule):
    assert "in UTC and take no time zone" in schedule_error(schedule, catalog.plan().spec.backup)
