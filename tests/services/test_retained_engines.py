"""An engine that the `Retain` policy kept is still listed among the services."""

import pytest

from chandlery.controller.reconcilers.retained_engines import describe_engine
from chandlery.core.audit.models import AuditEvent
from chandlery.core.mirror import store
from chandlery.core.mirror.models import Service
from console.support.audit_labels import describe_event
from services.retained import ServiceListing, retained_engine_records
from tests.helpers import catalog, fleet, manifests
from tests.helpers.rest import SHOP, ApiClient


@pytest.fixture
def retained(pages):
    """A retained engine whose name a new service has taken."""
    gone = fleet.service("pr-1", port=25440)
    binding = manifests.binding(gone.manifest(), name="pr-1-owner", serviceUID=gone.uid)
    secret = {"name": "pr-1-owner", "namespace": "acme-shop"}
    pages.put(
        fleet.deleted_service(gone) | {"status": {"kept": describe_engine(gone).to_json()}},
        catalog.stored(binding, secretRef=secret),
        catalog.to_manifest(fleet.service("pr-1", port=25441)),
    )
    return gone


@pytest.mark.parametrize(
    ("who", "url"),
    [
        ("viewer", "/p/acme-shop/services/"),
        ("viewer", "/p/acme-shop/services/?state=Retained&q=pr-1"),
        ("support", "/fleet/?organization=acme&plan=postgresql-production"),
        ("support", "/fleet/export.csv"),
    ],
)
def test_a_retained_engine_is_listed(pages, retained, who, url):
    text = pages.client(who).get(url).getvalue().decode()
    assert retained.uid in text
    assert "no longer managed" in text


@pytest.mark.parametrize("query", ["state=Ready", "q=other", "organization=globex", "plan=other"])
def test_filters_leave_it_out(pages, retained, query):
    assert retained.uid not in pages.client("support").get(f"/fleet/?{query}").text


def test_rest_pagination_continues_from_services_into_retained_engines(pages, retained):
    api = ApiClient.of(pages, "tenant")
    first = api.get(f"{SHOP}/services?limit=1")
    second = api.get(first["next"])
    assert [item["phase"] for item in first["items"] + second["items"]] == ["Ready", "Retained"]
    assert (second["count"], second["next"]) == (2, None)
    assert api.get(f"{SHOP}/services/{retained.uid}/connection")["port"] == 25440
    assert api.get(f"{SHOP}/services/pr-1/connection")["port"] == 25441
    assert ApiClient.of(pages, "outsider").get("/projects/globex-web/services")["items"] == []


@pytest.mark.parametrize(
    ("who", "card", "reveal"),
    [("developer", True, True), ("viewer", True, False), ("support", False, False)],
)
def test_its_connect_card_follows_the_usual_permissions(pages, retained, who, card, reveal):
    client, url = pages.client(who), f"/p/acme-shop/services/{retained.uid}/"
    text = client.get(url).text
    assert ("connect-host" in text, "Reveal password" in text) == (card, reveal)
    assert "deleted" not in text.lower()
    if not reveal:
        assert client.post(f"{url}credential/reveal/", {"binding": "pr-1-owner"}).status_code == 403


def test_another_project_cannot_reach_it_by_its_uid(pages, retained):
    for project in ("acme-shop", "globex-web"):
        assert (
            pages.client("outsider").get(f"/p/{project}/services/{retained.uid}/").status_code
            == 404
        )


def test_only_an_admin_who_says_delete_may_remove_it(pages, retained):
    path = f"{SHOP}/services/{retained.uid}?confirmation=pr-1"
    assert ApiClient.of(pages, "tenant")("delete", path).status_code == 422
    assert ApiClient.of(pages, "developer")("delete", f"{path}&policy=Delete").status_code == 403


@pytest.mark.parametrize(
    ("policy", "text"), [("Retain", "engine keeps running"), ("SnapshotAndDelete", "is gone")]
)
def test_history_says_whether_the_engine_was_removed(pages, policy, text):
    service = fleet.service(deletionPolicy=policy)
    pages.put(catalog.to_manifest(service))
    store.remove(Service, [service.uid])
    assert text in describe_event(AuditEvent.objects.get(action="service.removed")).title


def test_the_listing_can_be_iterated_and_indexed(retained):
    listing = ServiceListing(Service.objects.all(), retained_engine_records())
    assert [row.retained for row in listing] == [False, True]
    assert (listing[-1].uid, len(listing[:1]), len(listing[1:])) == (retained.uid, 1, 1)
