"""Every route as every role. A route that is missing from the table fails the test."""

import pytest
from django.urls import get_resolver, reverse

from audit.models import Event
from tests.support import catalog, manifests

ROLES = ("tenant", "manager", "viewer", "outsider", "provider", "support")
PROJECT, SERVICE, REQUEST = ["acme-shop"], ["acme-shop", "orders"], ["acme-shop", "grow"]
SEEN = (200, 200, 200, 404, 200, 200)
MANAGED = (200, 403, 403, 404, 403, 403)
STAFF = (403, 403, 403, 403, 200, 200)
# A POST that gets past the policy ends in 422 or 302: its form is empty, or there is no cluster.
ACCESS = [
    ("catalog:index", PROJECT, "get", SEEN),
    ("catalog:plan", [*PROJECT, "postgresql-production"], "get", SEEN),
    ("catalog:usage", PROJECT, "get", SEEN),
    ("catalog:usage-csv", PROJECT, "get", SEEN),
    ("catalog:all-usage", [], "get", STAFF),
    ("catalog:all-usage-csv", [], "get", STAFF),
    ("catalog:overview", [], "get", STAFF),
    ("catalog:revisions", ["postgresql-production"], "get", STAFF),
    ("catalog:adopt", ["postgresql-production"], "post", (403, 403, 403, 403, 302, 403)),
    ("services:list", PROJECT, "get", SEEN),
    ("services:operations", PROJECT, "get", SEEN),
    ("services:create", PROJECT, "get", MANAGED),
    ("services:create", PROJECT, "post", (422, 403, 403, 404, 403, 403)),
    ("services:detail", SERVICE, "get", SEEN),
    ("services:service-operations", SERVICE, "get", SEEN),
    ("services:backups", SERVICE, "get", SEEN),
    ("services:yaml", SERVICE, "get", SEEN),
    ("services:certificate", SERVICE, "get", (200, 200, 200, 404, 403, 403)),
    ("services:reveal", SERVICE, "post", (422, 422, 403, 404, 403, 403)),
    ("services:reveal", SERVICE, "get", (405,) * 6),
    ("services:create-credential", SERVICE, "post", (302, 403, 403, 404, 403, 403)),
    ("services:settings", SERVICE, "get", MANAGED),
    ("services:settings", SERVICE, "post", (422, 403, 403, 404, 403, 403)),
    ("services:delete", SERVICE, "get", MANAGED),
    ("services:delete", SERVICE, "post", (422, 403, 403, 404, 403, 403)),
    ("services:request-operation", [*SERVICE, "Scale"], "get", (200, 403, 403, 404, 200, 403)),
    ("services:request-operation", [*SERVICE, "Scale"], "post", (422, 403, 403, 404, 422, 403)),
    ("services:operation", REQUEST, "get", SEEN),
    ("services:cancel", REQUEST, "post", (302, 403, 403, 404, 302, 403)),
    ("services:fleet", [], "get", STAFF),
    ("approvals:inbox", [], "get", STAFF),
    ("approvals:history", [], "get", STAFF),
    ("approvals:review", REQUEST, "get", STAFF),
    ("approvals:review", REQUEST, "post", (403, 403, 403, 403, 422, 403)),
]


@pytest.fixture
def shop(pages):
    service = catalog.whole(catalog.running("orders"))
    service["status"] |= {
        "credentials": [{"role": "owner", "username": "app", "version": 1}],
        "endpoints": [
            {
                "name": "read-write",
                "addresses": [{"host": "localhost", "port": 5432}],
                "tls": {"negotiation": "postgres", "caCertificate": "PEM"},
                "verification": "Verified",
                "lastProbe": {"message": ""},
            }
        ],
    }
    request = manifests.scale(service, 4)
    request["metadata"]["name"] = "grow"
    pages.put(service, catalog.stored(request, phase="AwaitingApproval"))
    return pages


def test_the_table_names_every_route():
    routes = {
        f"{namespace}:{name}"
        for namespace, (_, resolver) in get_resolver().namespace_dict.items()
        for name in resolver.reverse_dict
        if isinstance(name, str)
    }
    assert routes == {route for route, *_ in ACCESS}


@pytest.mark.parametrize(("route", "arguments", "method", "expected"), ACCESS)
def test_each_role_gets_what_the_table_says(shop, client, route, arguments, method, expected):
    url = reverse(route, args=arguments)
    for headers in ({}, {"HX-Request": "true"}):
        answers = [
            getattr(shop.client(who), method)(url, headers=headers).status_code for who in ROLES
        ]
        refusals = [code if code in (403, 404, 405) else None for code in answers]
        assert refusals == [code if code in (403, 404, 405) else None for code in expected]
        assert headers or answers == list(expected)
    assert getattr(client, method)(url).url.startswith("/accounts/login/")


def test_a_refusal_is_audited(shop):
    shop.client("support").post(reverse("services:reveal", args=SERVICE))
    event = Event.objects.get(outcome="refused")
    assert (event.actor, event.action, event.name) == (
        "support@demo.example",
        "access.reveal",
        "orders",
    )


def test_nothing_of_one_tenant_shows_to_another(shop):
    orders = catalog.running("orders")
    shop.put(catalog.whole(orders))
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


def test_every_page_has_the_strict_policy_and_is_not_stored(shop):
    response = shop.client("tenant").get("/p/acme-shop/services/orders/")
    assert "default-src 'self'" in response["Content-Security-Policy"]
    assert "unsafe" not in response["Content-Security-Policy"]
    assert "no-store" in response["Cache-Control"]


def test_nobody_signs_up_or_changes_their_own_email(shop, client):
    client.post(
        "/accounts/signup/", {"email": "new@demo.example", "password1": "a long enough password"}
    )
    assert not type(shop.users["tenant"]).objects.filter(email="new@demo.example").exists()
    assert shop.client("tenant").get("/accounts/email/").status_code == 404


def test_the_theme_form_only_returns_to_this_console(client):
    assert client.post("/theme/", {"theme": "dark", "next": "//elsewhere.example/"}).url == "/"
