import re

import pytest
from playwright.sync_api import expect

from tests.brokers.registration import originating_identity
from tests.helpers import manifests
from tests.helpers.waiting import eventually


def delete(page, name):
    page.get_by_role("link", name="Settings", exact=True).click()
    page.get_by_role("link", name="Delete…").click()
    page.get_by_label(f"Type {name} to confirm").fill(name)
    page.get_by_role("button", name="Delete service").click()


@pytest.mark.long
def test_a_brokered_service_is_ordered_bound_changed_and_deleted(stack, browser, tenant, relay):
    broker, name = relay.broker, manifests.unique("jobs")
    relay.made.append(manifests.service(name))
    page = browser.sign_in(stack, "tenant")
    tile = page.get_by_role("link", name=re.compile(relay.offering, re.I))
    eventually(lambda: page.goto("/p/acme-shop/catalog/") and tile.count())
    tile.click()
    expect(page.locator(f'[data-plan="{relay.offering}:large"]')).to_contain_text("25.00 EUR")
    page.get_by_role("link", name="Choose Large").click()

    page.get_by_label("Name", exact=True).fill(name)
    page.get_by_label("Days to keep").fill("400")
    page.get_by_role("button", name="Create service").click()
    expect(page.locator("#errors")).to_contain_text("Region: This is required.")
    expect(page.locator("#errors")).to_contain_text("maximum of 90")
    page.get_by_label("Region").select_option("us")
    page.get_by_label("Days to keep").fill("14")
    expect(page.locator("#manifest")).to_contain_text("retention: 14")
    broker.working = True
    page.get_by_role("button", name="Create service").click()
    expect(page.locator("#explanation")).to_contain_text("Warming up the disks.")
    broker.working = False

    page.get_by_role("button", name=f"Reveal {name}-default").click()
    [instance] = broker.instances.values()
    [credentials] = instance.bindings.values()
    assert instance.parameters == {"region": "us", "retention": 14}
    expect(page.locator(".credential")).to_contain_text(credentials["password"])

    page.get_by_role("link", name="Add binding").click()
    page.get_by_label("Name", exact=True).fill(f"{name}-reader")
    page.get_by_label("Access").select_option("read")
    page.get_by_role("button", name="Add binding").click()
    assert tenant.secret(f"{name}-reader")["access"] == "read"

    page.get_by_role("link", name="Settings", exact=True).click()
    expect(page.get_by_label("Region")).to_have_count(0)
    page.get_by_label("Plan", exact=True).select_option("Small")
    page.get_by_label("Days to keep").fill("30")
    page.get_by_role("button", name="Review changes").click()
    expect(page.locator("#consequences")).to_contain_text("The broker makes this change.")
    page.get_by_role("button", name="Apply changes").click()
    eventually(lambda: (instance.plan_id, instance.parameters["retention"]) == ("small-id", 30))

    broker.refusal = "It still holds <b>12</b> messages."
    delete(page, name)
    expect(page.locator("#deletion-refused")).to_contain_text(broker.refusal)
    expect(page.locator("#status")).to_have_text("Ready")
    broker.refusal = ""
    delete(page, name)
    expect(page.get_by_text(f"{name} has been deleted.")).to_be_visible()
    assert broker.instances == {}
    changes = [request for request in broker.received if request.method != "GET"]
    assert {originating_identity(request) for request in changes} == {
        ("kubernetes", tenant.subject)
    }
    tenant("delete", "servicebinding", f"{name}-default", f"{name}-reader", "-n", "acme-shop")
