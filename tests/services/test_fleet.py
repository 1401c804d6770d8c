import csv
import io
from datetime import timedelta

import pytest

from chandlery.contract.kinds.service_status import ServiceCondition
from tests.helpers import catalog, fleet


@pytest.fixture
def support(pages):
    fine, stuck, backups, stale, behind = map(
        fleet.service, ("fine", "stuck", "backups", "stale", "behind")
    )
    behind.set_condition(ServiceCondition.STORAGE_PRESSURE, True, "Over80Percent", "")
    fine.metadata.annotations = {"chandlery.internal/display-name": " =1+1,\n“fine”"}
    fleet.with_problem(backups, "Degraded", "BackupReady", "BackupFailed", "No space left.")
    stale.status.last_observed_at -= timedelta(minutes=5)
    behind.set_condition(ServiceCondition.CATALOG_PINNED, False, "CatalogRevisionChanged", "")
    forged = fleet.request(fine, hours_ago=30)
    forged["metadata"]["namespace"] = "globex-web"
    pages.put(*map(catalog.to_manifest, (fine, stuck, backups, stale, behind)))
    pages.put(fleet.request(stuck, hours_ago=30), fleet.request(fine), forged)
    return pages.client("support")


@pytest.mark.parametrize("trouble", ["stuck", "backups", "stale", "behind"])
def test_each_kind_of_trouble_is_counted_and_has_a_filter(support, trouble):
    context = support.get(f"/fleet/?trouble={trouble}").context
    assert [service.row.name for service in context["services"]] == [trouble]
    assert [count for *_, count in context["troubles"]] == [1] * 5


def test_a_service_near_a_limit_is_flagged_with_its_level(support):
    response = support.get("/fleet/?trouble=limits")
    assert [service.row.name for service in response.context["services"]] == ["behind"]
    assert "Storage 80%" in response.text


def exported(support, query=""):
    text = support.get(f"/fleet/export.csv?{query}").text
    return {row["service"]: row for row in csv.DictReader(io.StringIO(text))}


def test_the_export_says_what_is_wrong_for_whom_and_since_when(support):
    [row] = exported(support, "trouble=backups").values()
    assert (row["organization"], row["state"], row["reason"]) == (
        "Acme",
        "Degraded",
        "No space left.",
    )
    assert row["since"] > row["last_backup"]
    assert exported(support)["stale"]["state"] == "Unknown"


def test_a_name_in_the_export_stays_text(support):
    assert exported(support)["fine"]["display_name"] == "' =1+1,\n“fine”"


def test_a_bulk_operation_is_previewed_per_service_and_has_a_limit(support, pages, monkeypatch):
    pages.put(catalog.to_manifest(fleet.service("tiny", plan_name="postgresql-development")))
    pages.put(catalog.to_manifest(fleet.service("tight", topology={"instances": 4})))
    client, url = pages.client("provider"), "/fleet/operate/?type=Scale&q=ti"
    response = client.post(
        url + "&sort=name", {"param_instances": "4"}, headers={"HX-Request": "true"}
    )
    assert [
        candidate.unavailable_reason
        for candidate in response.context["candidates"]
        if candidate.service_info.row.name.startswith("ti")
    ] == [
        "The service already has 4 members. Choose another number.",
        "This plan is fixed at 1 member.",
    ]
    monkeypatch.setattr("services.views.bulk_operations.MAX_SERVICES", 1)
    assert "too many at once" in client.get(url).text


@pytest.mark.parametrize(
    "url", ["/fleet/operate/?type=Scale", "/p/acme-shop/services/fine/operations/new/Scale/"]
)
def test_without_scripts_a_button_shows_the_true_preview_and_requests_nothing(support, pages, url):
    client = pages.client("provider")
    assert "Low risk" not in client.get(url).text
    response = client.post(url, {"param_instances": "2", "reason": "Less.", "preview": ""})
    assert (response.status_code, "Connections drop once" in response.text) == (200, True)
