from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from chandlery.contract.kinds.service_status import ServiceCondition, ServicePhase
from chandlery.core.mirror.models import WatchStatus
from tests.helpers import catalog, manifests


def add(pages, name, phase="Ready", why="Serving.", namespace="acme-shop", **more):
    service = catalog.running_service(name, namespace=namespace, **more)
    service.status.phase = ServicePhase(phase)
    service.set_condition(ServiceCondition.READY, phase == "Ready", phase, why)
    pages.put(catalog.to_manifest(service))
    return service


def names(pages, query=""):
    return [
        service.row.name
        for service in pages.client("support").get(f"/fleet/?{query}").context["services"]
    ]


@pytest.fixture
def fleet(pages):
    add(pages, "alpha")
    add(pages, "beta", "Degraded", "Serving, but beta-2 is starting.", "globex-web")
    add(pages, "gamma", "Failed", "No primary answers.", plan_name="postgresql-development")
    return pages


def test_the_worst_state_comes_first_with_its_reason(fleet):
    assert names(fleet) == ["gamma", "beta", "alpha"]
    assert "Serving, but beta-2 is starting." in fleet.client("support").get("/fleet/").text


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("q=+GLOBEX++bet", ["beta"]),
        ("q=%25", []),
        ("q=%00", []),
        ("state=Failed", ["gamma"]),
        ("organization=acme", ["gamma", "alpha"]),
        ("plan=postgresql-production&sort=name", ["alpha", "beta"]),
        ("sort=-name&page=nonsense", ["gamma", "beta", "alpha"]),
        ("sort=manifest", []),
    ],
)
def test_search_filter_and_sort(fleet, query, expected):
    assert names(fleet, query) == expected


def test_a_whole_uid_finds_its_service_and_other_words_still_narrow(fleet):
    uid = add(fleet, "delta").uid
    assert names(fleet, f"q={uid}") == names(fleet, f"q=acme+{uid}") == ["delta"]
    assert names(fleet, f"q=globex+{uid}") == names(fleet, f"q={uid[:-1]}") == []


def test_pages_hold_every_service_once(pages):
    everyone = [add(pages, f"db-{n:02}").name for n in range(30)]
    assert names(pages) + names(pages, "page=2") == everyone


@pytest.mark.parametrize(
    "url",
    [
        "/fleet/",
        "/approvals/",
        "/approvals/decided/",
        "/p/acme-shop/services/",
        "/p/acme-shop/operations/",
        "/p/acme-shop/catalog/",
        "/plans/",
        "/usage/",
        "/audit/",
        "/audit/export.csv",
        "/fleet/export.csv",
        "/fleet/operate/?type=Scale",
        "/approvals/schedule/",
        "/search/?q=acme-shop",
    ],
)
def test_a_list_costs_the_same_queries_however_long(pages, url):
    client, counts = pages.client("provider"), []
    for numbers in (range(2), range(2, 30)):
        for number in numbers:
            service = add(pages, f"db-{number}").manifest()
            annotations = {manifests.REQUESTED_BY: pages.users["tenant"].subject}
            pages.put(
                catalog.stored(manifests.scale(service, 4, annotations), phase="AwaitingApproval")
            )
            pages.put(
                catalog.stored(
                    manifests.scale(
                        service,
                        5,
                        annotations
                        | {manifests.APPROVED: "true", manifests.WINDOW: "NextPlanWindow"},
                    ),
                    phase="Pending",
                )
            )
        with CaptureQueriesContext(connection) as queries:
            assert client.get(url).status_code == 200
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_a_poll_is_empty_until_something_changes(pages, monkeypatch):
    monkeypatch.setattr("chandlery.core.ui.live.current_minute", lambda: 0)
    add(pages, "orders")
    client, url = pages.client("tenant"), "/p/acme-shop/services/orders/"
    headers = {"HX-Request": "true", "X-Live-Version": client.get(url).context["poll"].version}
    assert client.get(url, headers=headers).status_code == 204
    add(pages, "orders", "Failed")
    changed = client.get(url, headers=headers)
    assert "orders is Failed" in changed.text
    assert "<html" not in changed.text


def test_pages_say_how_old_their_data_is_when_the_watch_is_down(fleet):
    client = fleet.client("support")
    assert "out of sync" not in client.get("/fleet/").text
    WatchStatus.objects.filter(kind="ManagedService").update(
        synced_at=timezone.now() - timedelta(minutes=5, seconds=9)
    )
    assert "5\xa0minutes ago" in client.get("/fleet/").text
    assert client.get("/readyz").status_code == 503


def test_a_service_that_nobody_has_observed_lately_is_not_shown_as_ready(pages):
    service = catalog.running_service()
    service.status.last_observed_at = timezone.now() - timedelta(minutes=5)
    pages.put(catalog.to_manifest(service))
    add(pages, "alpha")
    assert (names(pages), names(pages, "state=Unknown"), names(pages, "state=Ready")) == (
        ["orders", "alpha"],
        ["orders"],
        ["alpha"],
    )
    assert [
        (state, count)
        for state, _, count in pages.client("support").get("/fleet/").context["states"]
    ] == [("Unknown", 1), ("Ready", 1)]
    assert "orders is Unknown" in pages.client("tenant").get("/p/acme-shop/services/orders/").text


def test_what_users_write_stays_text(pages):
    markup, service = '"><script>alert(1)</script>', catalog.running_service()
    service.metadata.annotations = {"chandlery.internal/display-name": markup}
    request = manifests.scale(service.manifest(), 4, {manifests.REASON: markup})
    pages.put(
        catalog.to_manifest(service), stored := catalog.stored(request, phase="AwaitingApproval")
    )
    comment = {"uid": stored["metadata"]["uid"], "request_key": "a" * 32, "text": markup}
    name = request["metadata"]["name"]
    pages.client("tenant").post(f"/p/acme-shop/operations/{name}/comment/", comment)
    for url in (
        "/fleet/",
        "/approvals/",
        "/audit/",
        "/fleet/operate/",
        "/p/acme-shop/services/orders/support/",
        "/p/acme-shop/services/orders/",
        "/p/acme-shop/services/orders/yaml/",
    ):
        text = pages.client("provider").get(url).text
        assert "&lt;script&gt;alert" in text
        assert "<script>alert" not in text
