"""Every route as every role. A route that is missing from the table fails the test."""

from copy import deepcopy
from http.cookies import SimpleCookie

import pytest
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from chandlery.core.audit.models import AuditEvent
from tests.console import access
from tests.console.access.roles import ROLES, SERVICE
from tests.helpers import catalog, manifests
from tests.helpers.rest import ApiClient, status_and_reason


@pytest.fixture
def shop(pages):
    return access.prepare(pages)


def routes(patterns, prefix=""):
    for pattern in patterns:
        if isinstance(pattern, URLResolver):
            yield from routes(
                pattern.url_patterns, f"{pattern.namespace}:" if pattern.namespace else prefix
            )
        else:
            yield f"{prefix}{pattern.name or pattern.pattern}"


def test_the_table_names_every_route():
    declared = {row[0] for row in (*access.ROWS, *access.api.ENDPOINTS)}
    assert set(routes(get_resolver().url_patterns)) == declared


def test_each_role_gets_what_the_table_says(shop):
    sessions = {who: shop.client(who).cookies for who in ROLES} | {None: SimpleCookie()}
    client = Client(raise_request_exception=False)

    def send(row, who, **headers):
        client.cookies = deepcopy(sessions[who])
        # What one role did must not change what the next one meets.
        with transaction.atomic():
            response = getattr(client, row[2])(access.url_of(row), headers=headers)
            transaction.set_rollback(True)
        return response

    def refusals(codes):
        return [code if code in (403, 404, 405, 500) else None for code in codes]

    wrong = []
    for row in access.ROWS:
        route, _, method, expected, *_ = row
        plain = tuple(send(row, who).status_code for who in ROLES)
        htmx = [send(row, who, hx_request="true").status_code for who in ROLES]
        sent_to = send(row, None).get("Location", "")
        guarded = route in access.PUBLIC or sent_to.startswith("/accounts/login/")
        if (plain, refusals(htmx), guarded) != (tuple(expected), refusals(expected), True):
            wrong.append(f"{method} {route}: {plain}, by htmx {htmx}, signed out to {sent_to!r}")
    assert wrong == []


def test_each_role_gets_from_the_api_what_the_table_says(shop):
    callers, browser, wrong = [ApiClient.of(shop, who) for who in ROLES], shop.client("tenant"), []

    def status(caller, method, url, body):
        with transaction.atomic():
            response = caller(method, url, body)
            transaction.set_rollback(True)
        return (
            status_and_reason(response)[0] if response.status_code >= 400 else response.status_code
        )

    for row in access.api.ENDPOINTS:
        route, _, method, expected, *more = row
        body = more[0] if more and isinstance(more[0], dict) else None
        url = access.url_of(row[:4] if body else row)
        actual = tuple(status(caller, method, url, body) for caller in callers)
        by_session = getattr(browser, method)(url).status_code
        if (actual, by_session) != (expected, 401):
            wrong.append(f"{method} {route}: {actual}, with a session and no token {by_session}")
    assert wrong == []


def test_a_refusal_is_audited(shop):
    shop.client("support").post(reverse("services:reveal", args=SERVICE))
    event = AuditEvent.objects.get(outcome="refused")
    assert (event.actor, event.action, event.name) == (
        "support@demo.example",
        "access.reveal",
        "orders",
    )


def test_a_page_whose_reader_has_lost_their_role_stops_polling(shop):
    poll = shop.client("outsider").get("/p/acme-shop/services/", headers={"HX-Request": "true"})
    assert (poll.status_code, poll["HX-Refresh"]) == (404, "true")


def test_nothing_of_one_tenant_shows_to_another(shop):
    orders = catalog.running_service("orders")
    shop.put(catalog.to_manifest(orders))
    # The outsider's own object names the other project's service, by name and by UID.
    probe = manifests.scale(orders.manifest(), 4)
    probe["metadata"] |= {"namespace": "globex-web", "name": "probe"}
    shop.put(catalog.stored(probe, phase="AwaitingApproval"))
    outsider = shop.client("outsider")
    for url in (
        "services/?q=orders&organization=acme",
        "operations/",
        "operations/probe/",
        "catalog/",
    ):
        text = outsider.get(f"/p/globex-web/{url}").text
        assert "acme-shop" not in text
        assert "Serving" not in text
    assert "probe" not in shop.client("tenant").get("/p/acme-shop/services/orders/").text


def test_every_page_has_the_strict_csp_and_is_not_cached(shop):
    response = shop.client("tenant").get("/p/acme-shop/services/orders/")
    assert "default-src 'self'" in response["Content-Security-Policy"]
    assert "unsafe" not in response["Content-Security-Policy"]
    assert "no-store" in response["Cache-Control"]


def test_the_theme_form_only_returns_to_this_console(client):
    assert client.post("/theme/", {"theme": "dark", "next": "//elsewhere.example/"}).url == "/"
