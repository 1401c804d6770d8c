"""Every place with an Approve button shows every change and every warning."""

import re

import pytest

from chandlery.contract.quantities import GIB
from chandlery.core.accounts.models import Organization
from tests.helpers import catalog, fleet


def resize(pages, name, memory="32Gi"):
    """Stores a request to resize only the memory of a service with 3 members of 2 GiB each."""
    service = fleet.service(name)
    service.status.effective_configuration.memory = "2Gi"
    request = fleet.request(service, name=name, type_="Resize")
    request["spec"]["parameters"] = {"memory": memory}
    pages.put(catalog.to_manifest(fleet.degraded(service)), request)


def set_budget(gib):
    Organization.objects.filter(slug="acme").update(memory_budget_bytes=gib * GIB)


def page_text(pages, url):
    return " ".join(re.sub(r"<[^>]+>|[→:]", " ", pages.client("provider").get(url).text).split())


@pytest.mark.parametrize(
    "url",
    [
        "/approvals/",
        "/approvals/acme-shop/orders/",
        "/approvals/several/?uid=orders",
        "/p/acme-shop/operations/orders/",
    ],
)
def test_a_resize_shows_its_memory_its_checks_and_the_budget(pages, url):
    resize(pages, "orders")
    set_budget(16)
    text = page_text(pages, url)
    for expected in (
        "Memory each 2 GiB 32 GiB",
        "Memory in all 6 GiB 96 GiB",
        "Serving, but orders-3 is starting.",
        "This takes Acme to 96 GiB, over its budget of 16 GiB.",
    ):
        assert expected in text


def test_requests_that_fit_the_budget_only_one_at_a_time_are_warned_of(pages):
    for name in ("orders", "carts"):
        resize(pages, name, "4Gi")
    set_budget(20)
    assert "budget" not in page_text(pages, "/approvals/several/?uid=orders")
    both = page_text(pages, "/approvals/several/?uid=orders&uid=carts")
    assert "Together, these take Acme to about 24 GiB, over its budget of 20 GiB." in both


def test_a_result_is_shown_only_to_the_provider_who_decided(pages):
    client = pages.client("provider")
    url = client.post("/approvals/several/?uid=gone", {"decision": "approved"}).url
    assert "Approved 0 of 1 request" in client.get(url).text
    assert pages.client("provider2").get(url).status_code == 404
