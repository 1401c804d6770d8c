import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from jsonschema_rs import Draft202012Validator

from chandlery.core.audit.models import AuditEvent
from chandlery.core.mirror.models import WatchStatus
from tests.helpers import catalog, fleet, manifests
from tests.helpers.rest import SHOP, ApiClient, status_and_reason

ORDERS = f"{SHOP}/services/orders"


@pytest.fixture
def orders(pages):
    pages.put(catalog.to_manifest(service := fleet.service()))
    return service


@pytest.fixture
def api(pages):
    return ApiClient.of(pages, "tenant")


def names(page):
    return [item["name"] for item in page["items"]]


def test_a_plan_has_its_sizes_its_schemas_and_what_needs_approval(api):
    plan = api.get(f"{SHOP}/catalog/postgresql-production")
    members = {"field": "topology.instances", "label": "Members", "default": 3, "max": 5}
    assert members.items() <= plan["sizes"][0].items()
    schema = Draft202012Validator(plan["parameters"])
    assert (schema.is_valid({"database": "shop"}), schema.is_valid({"a": 1})) == (True, False)
    operations = {operation["type"]: operation for operation in plan["operations"]}
    assert (operations["Scale"]["needsApproval"], operations["Backup"]["needsApproval"]) == (
        True,
        False,
    )
    assert operations["Scale"]["parameters"]["required"] == ["instances"]
    assert {item["family"] for item in api.get(f"{SHOP}/catalog?q=valkey")["items"]} == {"valkey"}


def test_a_service_reports_its_progress(api, pages, orders):
    def progress():
        service = api.get(ORDERS)
        return service["ready"], service["busy"], [item["state"] for item in service["activity"]]

    assert progress() == (True, False, [])
    pages.put(fleet.request(orders, name="grow"))
    assert progress() == (True, False, ["Awaiting approval"])
    pages.put(fleet.request(orders, name="grow", phase="Running"))
    assert progress() == (True, True, ["Running"])
    pages.put(catalog.to_manifest(fleet.degraded(orders)))
    degraded = api.get(ORDERS)
    assert (degraded["ready"], degraded["reason"]) == (False, "MembersNotReady")
    assert degraded["message"] == "Serving, but orders-3 is starting."


def test_another_tenants_operation_is_no_activity_of_the_service_that_it_names(api, pages, orders):
    probe = fleet.request(orders, name="probe", phase="Running")
    probe["metadata"]["namespace"] = "globex-web"
    pages.put(probe)
    assert api.get(ORDERS)["activity"] == api.get(f"{SHOP}/operations")["items"] == []
    assert (
        ApiClient.of(pages, "outsider").get("/projects/globex-web/operations/probe")["preview"]
        is None
    )


def test_lists_are_filtered_as_their_pages_are(api, pages, orders):
    degraded, gone = fleet.degraded(fleet.service("sessions", "globex-web")), fleet.service("carts")
    pages.put(
        catalog.to_manifest(degraded),
        fleet.backup(gone, name="left"),
        fleet.backup(orders, name="b"),
    )
    pages.put(fleet.request(orders, name="grow"), fleet.request(degraded, name="old", hours_ago=9))
    pages.put(fleet.request(gone, name="done", phase="Succeeded"))
    provider = ApiClient.of(pages, "provider")
    for caller, path, expected in [
        (api, f"{SHOP}/services", ["orders"]),
        (api, f"{SHOP}/services?state=Degraded", []),
        (api, f"{SHOP}/operations?service=orders", ["grow"]),
        (api, f"{SHOP}/operations?phase=Succeeded&type=Scale", ["done"]),
        (api, f"{SHOP}/backups?service=orders", ["b"]),
        (api, f"{SHOP}/backups?deleted=true", ["left"]),
        (provider, "/fleet", ["sessions", "orders"]),
        (provider, "/fleet?organization=acme", ["orders"]),
        (provider, "/approvals", ["old", "grow"]),
        (provider, "/approvals?organization=acme&family=postgresql", ["grow"]),
    ]:
        assert names(caller.get(path)) == expected, path
    assert status_and_reason(provider("get", "/approvals?family=cobol")) == (422, "InvalidInput")


def test_next_leads_through_every_item_once_and_keeps_the_filter(api, pages):
    pages.put(*(catalog.to_manifest(fleet.service(name)) for name in ("db-1", "db-2", "x", "db-3")))
    first = api.get(f"{SHOP}/services?q=db-&sort=name&limit=2")
    last = api.get(first["next"])
    assert (names(first), first["count"]) == (["db-1", "db-2"], 3)
    assert (names(last), last["next"]) == (["db-3"], None)
    assert status_and_reason(api("get", f"{SHOP}/services?limit=201")) == (400, "InvalidInput")


def test_new_events_do_not_shift_the_audit_records_pages(api):
    def record(name, namespace="acme-shop"):
        AuditEvent.objects.create(actor="a", action="note.add", namespace=namespace, name=name)

    for name in "abc":
        record(name)
        record("theirs", "globex-web")
    first = api.get("/audit?organization=acme&q=note.add&limit=2")
    record("d")
    assert (names(first), names(api.get(first["next"]))) == (["c", "b"], ["a"])


def test_no_list_needs_more_queries_for_more_rows(api, pages, orders):
    provider = ApiClient.of(pages, "provider")
    paths = ("services", "operations", "backups", "services/orders/bindings")
    lists = [(api, f"{SHOP}/{path}") for path in paths]
    lists += [(provider, path) for path in ("/fleet", "/approvals", "/audit")]

    def after_adding(numbers):
        for number in numbers:
            service, asker = fleet.service(f"db-{number}"), pages.users["tenant"].subject
            binding = catalog.stored(manifests.binding(orders.manifest(), name=f"b-{number}"))
            pages.put(catalog.to_manifest(service), fleet.backup(service), binding)
            pages.put(fleet.request(service, 4, {manifests.REQUESTED_BY: asker}))
        counts = []
        for caller, path in lists:
            caller.get("/me")  # A token's first use is noted.
            with CaptureQueriesContext(connection) as queries:
                assert len(caller.get(path)["items"]) >= numbers.stop
            counts.append(len(queries))
        return counts

    assert after_adding(range(2)) == after_adding(range(2, 30))


def test_an_answer_from_a_mirror_that_has_fallen_behind_says_so(api, orders):
    assert "Chandlery-Stale-Since" not in api("get", ORDERS)
    WatchStatus.objects.update(last_error="The watch broke.", synced_at="2026-01-05T12:00:00Z")
    assert api("get", ORDERS)["Chandlery-Stale-Since"] == "2026-01-05T12:00:00Z"


def test_the_reference_has_every_endpoint_and_no_dead_link(client, db):
    document, page = client.get("/api/v1/openapi.json").json(), client.get("/api/v1/docs")
    ids = set(re.findall(r'id="([^"]+)"', page.text))
    endpoints = {e["operationId"] for path in document["paths"].values() for e in path.values()}
    assert "create_service" in endpoints
    assert endpoints | set(re.findall(r'href="#([^"]+)"', page.text)) <= ids
    assert "unsafe" not in page["Content-Security-Policy"]
    assert not re.search(r'(src|href)="(https?:)?//', page.text)
