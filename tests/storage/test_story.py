"""A tenant fills a service, is told, is locked out, cleans up and expands, in a whole stack."""

import os

import pytest
from playwright.sync_api import expect

from tests.cli.client.test_end_to_end import Terminal
from tests.helpers import catalog, manifests
from tests.helpers.database import Database
from tests.helpers.kubectl import object_args
from tests.helpers.waiting import eventually
from tests.storage.tenants import TENANTS
from tests.story.journey import follow, press

WRITER = TENANTS["postgresql"]


@pytest.fixture
def small(tenant, provider, admin):
    name = manifests.unique("small")
    plan = catalog.plan_manifest("postgresql-development", name, capacity={"storage": "96Mi"})
    plan["metadata"]["annotations"] = {}
    admin.create(plan)
    database = Database(tenant, provider, plan=name)
    WRITER.prepare(database.login)
    yield database
    admin.destroy(database.service)
    eventually(lambda: admin("delete", *object_args(plan)))


def has_access(access):
    return lambda stored: stored["status"].get("storageBlock", {}).get("access") == access


def await_mail(stack, heading, database):
    eventually(lambda: any(f"{heading}: acme-shop/{database.name}" in m for m in stack.mail()))


def take_picture(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        for width in (360, 1280):
            page.set_viewport_size({"width": width, "height": 800})
            page.screenshot(path=f"{folder}/{name}-{width}.png", full_page=True)


@pytest.mark.long
def test_a_tenant_is_told_and_can_clean_up_or_expand(small, stack, tenant, browser, tmp_path):
    with WRITER.writing(small.login):
        tenant.until(small.service, has_access("ReadOnly"))
    await_mail(stack, "Writes are blocked", small)
    with WRITER.writing(small.login, evade=True):
        tenant.until(small.service, has_access("Locked"))
    await_mail(stack, "Logins are blocked", small)
    small.run("Backup")

    page = browser.sign_in(stack, "tenant")
    page.goto(small.page())
    expect(page.locator("#explanation")).to_contain_text("its logins are refused")
    take_picture(page, "storage-locked")
    page.get_by_role("button", name="Start a clean-up").click()
    expect(page.locator("#storage-block")).to_contain_text("A clean-up is under way")
    WRITER.clean_up(small.login)
    expect(page.locator("#storage-block")).to_have_count(0)
    await_mail(stack, "Writes are allowed again", small)
    # The tenant's own default would get around the next block.
    WRITER.client.execute(small.login, "ALTER ROLE app RESET ALL")

    with WRITER.writing(small.login):
        tenant.until(small.service, has_access("ReadOnly"))
    support = browser.sign_in(stack, "support")
    support.goto("/fleet/")
    expect(support.get_by_role("row", name=small.name)).to_contain_text("Writes blocked")
    take_picture(support, "storage-fleet")
    support.goto(small.page())
    follow(support, "See the next step")
    expect(support.locator("main")).to_contain_text("it has run out of storage")

    shell = Terminal(stack, "tenant", tmp_path)
    assert "VACUUM FULL" in shell("clean-up", small.name, "--project", "acme-shop")
    tenant.until(small.service, has_access("Cleanup"))

    page.locator("#expand-storage").click()
    page.get_by_label("Storage").fill("1")
    press(page, "Expand storage")
    tenant.until(small.service, lambda stored: stored["status"]["phase"] == "Ready")
    assert small.is_intact()
