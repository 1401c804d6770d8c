import csv
from datetime import UTC, datetime

import pytest

from chandlery.contract.kinds.service_status import MeteredUsage
from chandlery.contract.quantities import GIB
from chandlery.core.audit.models import UsageInterval
from chandlery.core.mirror import usage
from chandlery.core.mirror.models import Service
from chandlery.core.mirror.sync import TableSink
from tests.helpers import catalog, manifests

PRICING = {"currency": "EUR", "rates": {"instance-hours": "0.10", "backup-bytes": "0.001"}}


def date_in_2026(month, day):
    return datetime(2026, month, day, tzinfo=UTC)


def metered(service, since, members):
    service.status.usage = MeteredUsage(
        since=since, per_hour={"instance-hours": str(members), "cpu-hours": "1.5"}
    )
    return catalog.to_manifest(service)


@pytest.fixture
def history(pages):
    """Three members from 30 January, five from 2 February, deleted on 3 February."""
    service = catalog.running_service(within=catalog.snapshot(catalog.plan(pricing=PRICING)))
    states = [metered(service, date_in_2026(1, 30), 3), metered(service, date_in_2026(2, 2), 5)]
    pages.put(*states)
    usage.close_intervals([service.uid], date_in_2026(2, 3))
    spec = {
        "serviceRef": {"name": "orders"},
        "serviceUID": service.uid,
        "origin": "Manual",
        "backupName": "b",
        "planName": "p",
        "dataPlane": "local",
    }
    backup = {
        "apiVersion": manifests.API,
        "kind": "ServiceBackup",
        "metadata": {"name": "b", "namespace": "acme-shop"},
        "spec": spec,
    }
    status = {"phase": "Completed", "completedAt": "2026-02-01T00:00:00Z", "sizeBytes": 2 * GIB}
    recovery = {
        "family": "postgresql",
        "format": "f",
        "retainUntil": "2026-02-11T00:00:00Z",
        "removedAt": "2026-02-11T00:00:00Z",
    }
    pages.put(catalog.stored(backup, backup=status, recovery=recovery))
    return states


def report(pages, month, who="viewer", url="/p/acme-shop/usage.csv"):
    rows = csv.DictReader(pages.client(who).get(url, {"month": month}).text.splitlines())
    return {row["meter"]: (row["quantity"], row["cost"], row["currency"]) for row in rows}


def test_each_month_gets_its_own_hours_at_each_size(pages, history):
    assert report(pages, "2026-01") == {
        "instance-hours": ("144.0000", "14.40", "EUR"),
        "cpu-hours": ("72.0000", "", ""),
    }
    assert report(pages, "2026-02") == {
        "instance-hours": ("192.0000", "19.20", "EUR"),
        "cpu-hours": ("72.0000", "", ""),
        "backup-bytes": ("480.0000", "0.48", "EUR"),
    }
    assert report(pages, "2026-03") == {}
    assert "19.68 EUR" in pages.client("viewer").get("/p/acme-shop/usage/?month=2026-02").text


def test_only_staff_see_other_projects(pages, history):
    assert report(pages, "2026-01", "outsider", "/p/globex-web/usage.csv") == {}
    assert report(pages, "2026-01", "support", "/usage.csv") == report(pages, "2026-01")


def test_rebuilding_the_mirror_counts_nothing_twice(pages, history):
    before = report(pages, "2026-02")
    Service.objects.all().delete()
    pages.put(*history)
    assert report(pages, "2026-02") == before


@pytest.mark.parametrize("seen_to_go", [True, False])
def test_metering_ends_with_the_service(pages, seen_to_go):
    pages.put(stored := metered(catalog.running_service(), date_in_2026(1, 1), 3))
    if seen_to_go:
        TableSink(Service).remove(stored)
    else:
        Service.objects.all().delete()
        TableSink(Service).prune(set(), 0)
    assert UsageInterval.objects.get().ended_at is not None


@pytest.mark.parametrize("month", ["2026-13", "January", "9999-12", "0001-01"])
def test_an_invalid_month_is_a_bad_request(pages, month):
    assert pages.client("viewer").get("/p/acme-shop/usage.csv", {"month": month}).status_code == 400
