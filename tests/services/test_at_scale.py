"""What keeps the fleet, the inbox and their polls fast with many rows."""

import json

import pytest
from django.conf import settings
from django.db import connection
from django.test.utils import CaptureQueriesContext

from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.models import Membership
from chandlery.core.mirror import store
from chandlery.core.mirror.models import Operation, Service
from services.commands.comments import add_comment
from services.forms.filters import SORT_KEYS
from tests.helpers import catalog, fleet

SERVICE = "/p/acme-shop/services/orders/"
POLLED = [
    ("tenant", SERVICE),
    ("tenant", f"{SERVICE}operations/"),
    ("tenant", f"{SERVICE}backups/"),
    ("tenant", "/p/acme-shop/services/"),
    ("provider", "/fleet/"),
    ("provider", "/approvals/acme-shop/more/"),
]


@pytest.fixture
def orders(pages, monkeypatch):
    monkeypatch.setattr("chandlery.core.ui.live.current_minute", lambda: 0)
    service = fleet.service()
    pages.put(catalog.to_manifest(service), fleet.request(service, name="more"))
    return service


def poller(client, url):
    headers = {"HX-Request": "true", **client.get(url).context["poll"].headers}
    return lambda **more: client.get(url, headers=headers | more)


def table_scans(client, url):
    """Returns the query plan steps that read service or operation rows unselectively."""
    with CaptureQueriesContext(connection) as queries:
        assert client.get(url).status_code == 200
    by_key = ("(rowid=?)", "(uid=?)", "(service_uid=?)", "service_uid=?", "(stuck_at<?)")
    partial_indexes = ("service_backups_failing", "service_near_limit", "service_behind")
    with connection.cursor() as cursor:
        steps = [
            row[3]
            for query in queries
            for row in cursor.execute(f"EXPLAIN QUERY PLAN {query['sql']}").fetchall()
        ]
    steps = [step for step in steps if {"mirror_service", "mirror_operation"} & set(step.split())]
    assert steps
    return [
        step
        for step in steps
        if not any(map(step.__contains__, ("COVERING", *by_key, *partial_indexes)))
    ]


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL plans by statistics.")
def test_lists_are_counted_filtered_and_sorted_in_indexes_alone(pages, orders):
    client = pages.client("provider")
    for url in (
        *(f"/fleet/?sort={key}&q=ord" for key in SORT_KEYS[::2]),
        "/fleet/?state=Ready&plan=postgresql-production&sort=-created",
        "/fleet/?organization=acme&sort=-since",
        "/fleet/?state=Unknown",
        "/approvals/",
        "/approvals/?organization=acme&family=postgresql&type=Scale&risk=Low",
    ):
        assert table_scans(client, url) == [], url


@pytest.mark.parametrize(("who", "url"), POLLED)
def test_a_poll_reads_no_object_until_one_changes(pages, orders, who, url):
    poll = poller(pages.client(who), url)
    with CaptureQueriesContext(connection) as queries:
        assert poll().status_code == 204
    assert len(queries) <= 8
    assert not [query for query in queries if "manifest" in query["sql"]]
    pages.put(catalog.to_manifest(fleet.degraded(orders)))
    assert poll().status_code == 200


def test_a_picker_inside_the_region_is_not_taken_for_its_poll(pages, orders):
    client = pages.client("tenant")
    inherited = client.get(SERVICE).context["poll"].headers | {"HX-Request": "true"}
    assert client.get(SERVICE, headers=inherited).status_code == 204
    assert client.get(SERVICE, {"endpoint": "read-only"}, headers=inherited).status_code == 200


def test_a_poll_sees_a_deletion(pages, orders):
    poll = poller(pages.client("tenant"), f"{SERVICE}operations/")
    store.remove(Operation, ["more"])
    assert poll().status_code == 200


def test_a_poll_of_the_inbox_sees_a_comment(pages, orders):
    poll = poller(pages.client("provider"), "/approvals/acme-shop/more/")
    add_comment(Actor(pages.users["tenant"]), Operation.objects.get(), "more", "Soon?", "key")
    assert "Soon?" in poll().text


def test_a_change_that_does_not_show_costs_one_full_poll(
    pages, orders, django_assert_max_num_queries
):
    poll, other = poller(pages.client("tenant"), SERVICE), fleet.service("stock")
    pages.put(catalog.to_manifest(other))
    assert (first := poll()).status_code == 204
    with django_assert_max_num_queries(7):
        assert poll(**{"X-Live-Stamp": first["X-Live-Stamp"]}).status_code == 204


@pytest.mark.parametrize(("who", "url"), POLLED[::3] + POLLED[-2:])
def test_a_poll_is_refused_once_the_role_is_gone(pages, orders, who, url):
    poll = poller(pages.client(who), url)
    Membership.objects.all().delete()
    pages.users[who].staff_role = ""
    pages.users[who].save()
    assert poll().status_code in (403, 404)


def test_the_mirror_stores_a_page_of_objects_with_as_many_queries_as_two(pages):
    counts = []
    for numbers in (range(2), range(2, 30)):
        services = [fleet.service(f"db-{number}") for number in numbers]
        with CaptureQueriesContext(connection) as queries:
            store.upsert(Service, [catalog.to_manifest(service) for service in services])
        counts.append(len(queries))
    assert counts[0] == counts[1]
    assert Service.objects.count() == 30


@pytest.fixture
def session(transactional_db, pages, orders):
    return pages.client("tenant").cookies[settings.SESSION_COOKIE_NAME].value


@pytest.mark.long
def test_a_browser_takes_up_the_new_stamp(session, live_server, browser):
    page = browser.page(live_server.url)
    cookie = {"name": settings.SESSION_COOKIE_NAME, "value": session, "url": live_server.url}
    page.context.add_cookies([cookie])
    page.goto(SERVICE)
    current = json.loads(page.locator("#live").get_attribute("hx-headers"))
    outdated = json.dumps(current | {"X-Live-Stamp": "outdated"})
    page.locator("#live").evaluate("(live, to) => live.setAttribute('hx-headers', to)", outdated)
    for expected in ("outdated", current["X-Live-Stamp"]):
        with page.expect_response(f"**{SERVICE}") as poll:
            pass
        assert (poll.value.request.headers["x-live-stamp"], poll.value.status) == (expected, 204)
