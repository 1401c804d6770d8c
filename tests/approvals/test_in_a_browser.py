"""The inbox in a browser: keyboard shortcuts, polls during typing, and the reader's time zone."""

import re

import pytest
from django.conf import settings
from playwright.sync_api import expect

from tests.helpers import catalog, fleet
from tests.helpers.concurrency import run_concurrently

pytestmark = pytest.mark.slow


@pytest.fixture
def inbox(transactional_db, pages):
    pages.orders = fleet.service()
    pages.put(
        catalog.to_manifest(pages.orders),
        fleet.request(pages.orders, 4, name="first", hours_ago=2),
        fleet.request(pages.orders, 5, name="second"),
    )
    pages.session = pages.client("provider").cookies[settings.SESSION_COOKIE_NAME].value
    return pages


def test_the_inbox_by_keyboard_while_it_changes(inbox, live_server, browser):
    page = browser.page(live_server.url, timezone_id="America/New_York")
    cookie = {"name": settings.SESSION_COOKIE_NAME, "value": inbox.session, "url": live_server.url}
    page.context.add_cookies([cookie])
    page.goto("/approvals/")
    title = page.locator("#request-details h2")
    for key, members in (("j", 5), ("k", 4)):
        with page.expect_navigation():
            page.keyboard.press(key)
        expect(title).to_have_text(f"Scale to {members} members")
    expect(page.locator(".deciding")).to_contain_text(
        re.compile(r"UTC \(Sat 2\d:00 America/New_York")
    )

    page.keyboard.type("xrjust ask")
    urgent = fleet.request(inbox.orders, type_="Failover", hours_ago=0)
    # In a thread, since Django refuses its database beside Playwright's event loop.
    run_concurrently(lambda: inbox.put(urgent, catalog.to_manifest(fleet.degraded(inbox.orders))))
    expect(page.locator("#checks")).to_contain_text("Not streaming: orders-3.")
    expect(page.locator(".sidebar .waiting-count")).to_have_text("3")
    expect(page.locator(".queue-item").first).to_contain_text("Urgent")
    expect(title).to_have_text("Scale to 4 members")
    page.keyboard.type(" first")
    expect(page.get_by_label("Note to the tenant")).to_have_value("just ask first")

    page.keyboard.press("Escape")
    page.keyboard.press("a")
    expect(page.get_by_role("button", name="Approve", exact=True)).to_be_focused()
    with page.expect_navigation():
        page.keyboard.press("d")
    expect(page.get_by_role("heading", level=1)).to_have_text("Decide 1 request")
    page.keyboard.type("/localhost:25432\n")
    expect(page.locator("#diagnosis")).to_contain_text("a member is down")
    browser.close_pages()
