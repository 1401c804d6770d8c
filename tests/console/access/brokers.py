"""Access rows for brokers, presets and brokered services."""

from chandlery.contract.names import derived_name
from chandlery.core.accounts.models import Project
from tests.console.access.people import ADMINS, SHOP, button, form
from tests.console.access.roles import MANAGERS, PROJECT, PROVIDERS, READERS, STAFF, with_status
from tests.helpers import brokered, catalog
from tests.helpers.broker_manifests import broker, catalog_manifests, preset

_SMALL = derived_name("post-office", "/small-id")
_INBOX = [*PROJECT, "inbox"]
_OVER_A_PROJECT = (403, 403, 403, 403, 404, 200, 403)


def _broker_rows(prefix, where, name, readers, writers):
    route, one = f"brokers:{prefix}", [*where, name]
    return [
        (f"{route}list", where, "get", readers),
        *form(f"{route}new", where, writers),
        (f"{route}detail", one, "get", readers),
        *form(f"{route}edit", one, writers),
        *button(f"{route}relist", one, with_status(302, writers)),
        *form(f"{route}remove", one, writers),
    ]


ROWS = [
    *_broker_rows("", [], "post-office", STAFF, PROVIDERS),
    *_broker_rows("project-", PROJECT, "courier", READERS, ADMINS),
    ("brokers:project-detail", ["globex-web", "courier"], "get", (404,) * 7),
    *form("brokers:new-preset", ["post-office", _SMALL], PROVIDERS),
    *form("brokers:edit-preset", ["small-eu"], PROVIDERS),
    *form("brokers:withdraw-preset", ["small-eu"], PROVIDERS),
    *form("brokers:allow", SHOP, _OVER_A_PROJECT),
    *form("brokers:disallow", SHOP, _OVER_A_PROJECT),
    ("catalog:index", PROJECT, "get", READERS, "q=mailbox"),
    *form("services:order", [*PROJECT, "mailbox:small"], MANAGERS),
    ("services:detail", _INBOX, "get", READERS),
    ("services:access", _INBOX, "get", (200, 200, 200, 200, 404, 403, 403)),
    *form("services:add-access", [*_INBOX, "binding"], MANAGERS),
    *form("services:settings", _INBOX, MANAGERS),
    *button("services:retry", _INBOX, with_status(302, MANAGERS)),
    *form("services:abandon", _INBOX, _OVER_A_PROJECT),
]


def prepare(pages):
    Project.objects.filter(namespace="acme-shop").update(own_brokers=True)
    rules = {"servicePlan": ["spec.externalName notin (gpu, beta)", "spec.externalID!=old-id"]}
    shared = broker("post-office", services=1, catalogRestrictions=rules)
    down = "Could not connect to courier.example: connection refused."
    own = broker("courier", "acme-shop", "BrokerUnavailable", down)
    pages.put(
        shared,
        *catalog_manifests(shared, plans=("small", "large", "legacy"), removed=["legacy"]),
        catalog.to_manifest(brokered.service("inbox", shared, *catalog_manifests(shared))),
        own,
        *catalog_manifests(own, "parcels"),
        preset("small-eu", _SMALL, displayName="Small, in Europe", parameters={"region": "eu"}),
        preset("archive", "withdrawn-plan", parameters={"retention": 90}),
    )
