"""The pages for administering brokers, on a filled mirror."""

import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from chandlery.contract.kinds.broker import Broker
from chandlery.core.accounts.models import Project
from chandlery.core.audit.models import AuditEvent
from chandlery.core.mirror import store
from chandlery.core.mirror.models import ClusterBroker
from chandlery.core.resources.writes import spec_version
from tests.console.access import brokers as broker_access
from tests.helpers import brokered, catalog
from tests.helpers.broker_manifests import broker, catalog_manifests

OWN, SHARED = "/p/acme-shop/brokers/", "/brokers/post-office/"


@pytest.fixture
def shop(pages):
    broker_access.prepare(pages)
    return pages


def page_text(response):
    main = response.text.partition("<main")[2] or response.text
    return " ".join(re.sub(r"<[^>]*>", " ", main).split())


def test_a_broker_shows_its_plans_and_when_it_is_read(shop):
    text = page_text(shop.client("provider").get(SHARED))
    assert "small A small one. Free New preset" in text
    assert "legacy A legacy one. Free Removed" in text
    assert "Services 1 Last read 3 hours ago Next reading in 21 hours" in text
    assert "Schedule Every day" in text
    assert "Never the plans gpu, beta Plans: spec.externalID!=old-id" in text
    assert "parcels" not in text


def test_a_failing_broker_says_why_and_keeps_its_offerings(shop):
    text = page_text(shop.client("viewer").get(f"{OWN}courier/"))
    assert "could not be read Could not connect to courier.example: connection refused." in text
    assert "parcels" in text


@pytest.mark.parametrize(
    ("url", "writer", "reader"),
    [
        (SHARED, "provider", "support"),
        (f"{OWN}courier/", "tenant", "developer"),
        (f"{OWN}courier/", "tenant", "provider"),
    ],
)
def test_only_those_who_may_change_a_broker_get_buttons(shop, url, writer, reader):
    buttons = re.compile("Edit|Read the catalog now|Remove…|New preset|Withdraw")
    assert {"Edit", "Remove…"} <= set(buttons.findall(page_text(shop.client(writer).get(url))))
    assert buttons.findall(page_text(shop.client(reader).get(url))) == []


def test_staff_see_projects_brokers_and_presets_whose_plan_is_gone(shop):
    text = page_text(shop.client("support").get("/brokers/"))
    assert "courier https://courier.example/osb Acme / Shop Failing" in text
    assert "archive Sets retention Plan is gone" in text
    assert "mailbox / small from post-office Projects" in text


def test_a_project_sees_no_broker_but_its_own(shop):
    assert "courier" not in shop.client("outsider").get("/p/globex-web/brokers/").text
    assert "post-office" not in shop.client("tenant").get(OWN).text


def test_the_menu_names_own_brokers_where_they_are_allowed_or_left(pages):
    def in_menu():
        return f'href="{OWN}"' in pages.client("viewer").get("/p/acme-shop/services/").text

    assert not in_menu()
    Project.objects.update(own_brokers=True)
    assert in_menu()
    Project.objects.update(own_brokers=False)
    pages.put(broker("courier", "acme-shop"))
    assert in_menu()


def test_text_from_a_broker_is_escaped(pages):
    hostile = broker("b", reason="InvalidCatalog", message="<i>oops</i>")
    _, plan = manifests = catalog_manifests(hostile, "<i>queue</i>", ['"><i>small'])
    pages.put(hostile, *manifests)
    form = reverse("brokers:new-preset", args=["b", plan["metadata"]["name"]])
    for url in ("/brokers/", "/brokers/b/", form):
        text = pages.client("provider").get(url).text
        assert "&lt;i&gt;" in text
        assert "<i>" not in text


def test_the_poll_answers_when_the_catalog_changes_and_leaves_with_the_broker(shop, monkeypatch):
    monkeypatch.setattr("chandlery.core.ui.live.current_minute", lambda: 0)
    provider, row = shop.client("provider"), ClusterBroker.objects.get()
    headers = {"HX-Request": "true", "X-Live-Version": provider.get(SHARED).context["poll"].version}
    assert provider.get(SHARED, headers=headers).status_code == 204
    shop.put(*catalog_manifests(row.manifest, plans=["huge"]))
    assert "A huge one." in provider.get(SHARED, headers=headers).text
    store.remove(ClusterBroker, [row.uid])
    assert provider.get(SHARED, headers=headers)["HX-Redirect"] == "/brokers/"


def test_removal_says_at_once_which_services_prevent_it(pages):
    pages.put(shared := broker("post-office"))
    provider, url, uid = pages.client("provider"), f"{SHARED}remove/", shared["metadata"]["uid"]
    assert "Remove broker" in page_text(provider.get(url))
    # The controller has not counted it yet.
    pages.put(catalog.to_manifest(brokered.service("inbox", shared, *catalog_manifests(shared))))
    text = page_text(provider.get(url))
    assert "runs 1 service, so it cannot be removed" in text
    assert "inbox" in text
    assert "Remove broker" not in text
    provider.post(url, {"seen": uid, "confirmation": "post-office"})
    assert "Delete it first" in AuditEvent.objects.get(action="broker.delete").detail["message"]


def test_a_refused_form_keeps_all_but_the_secret_and_asks_for_that_again(shop):
    version = spec_version(Broker.parse(ClusterBroker.objects.get().manifest))
    typed = {"url": "b.example", "method": "bearer", "token": "t0ps3cret", "only_plans": "a b"}
    response = shop.client("provider").post(
        f"{SHARED}edit/", typed | {"relist": 900, "seen": version}
    )
    assert response.status_code == 422
    assert response.context["form"].errors.keys() == {"url", "token"}
    assert 'value="a b"' in response.text
    assert "t0ps3cret" not in response.text + str(list(AuditEvent.objects.values()))


def test_the_list_takes_as_many_queries_for_thirty_as_for_two(pages):
    provider, counts = pages.client("provider"), []
    for count in (2, 30):
        for shared in (broker(f"b{number}") for number in range(count)):
            pages.put(
                shared, *catalog_manifests(shared), broker(shared["metadata"]["name"], "acme-shop")
            )
        with CaptureQueriesContext(connection) as queries:
            assert f"b{count - 1}.example" in provider.get("/brokers/").text
        counts.append(len(queries))
    assert counts[0] == counts[1]
