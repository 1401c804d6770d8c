"""Deciding with a real mouse: a click reaches what it was aimed at, and nothing else."""

import pytest
from django.conf import settings
from playwright.sync_api import expect

from tests.helpers import catalog, fleet, manifests
from tests.helpers.concurrency import run_concurrently
from tests.helpers.waiting import eventually

pytestmark = pytest.mark.slow
FIRST = "/approvals/acme-shop/first/"
POLL = "htmx.ajax('GET', live.getAttribute('hx-get'), {source: live, swap: 'outerHTML'})"


@pytest.fixture
def inbox(transactional_db, pages, live_server, monkeypatch):
    """Two requests that look alike. With no cluster, a decision goes straight to the mirror."""
    pages.services = {"first": fleet.service(), "second": fleet.service("carts")}
    for hours, (name, service) in enumerate(reversed(pages.services.items()), 1):
        pages.put(catalog.to_manifest(service), fleet.request(service, name=name, hours_ago=hours))
    pages.decided = []

    def decide(actor, row, uid, decision, note, **when):
        pages.decided.append((uid, note))
        pages.put(fleet.request(pages.services[uid], 4, {manifests.APPROVED: "true"}, name=uid))

    monkeypatch.setattr("approvals.forms.decide_operation", decide)
    session = pages.client("provider").cookies[settings.SESSION_COOKIE_NAME].value
    pages.cookie = {"name": settings.SESSION_COOKIE_NAME, "value": session, "url": live_server.url}
    return pages


@pytest.fixture
def open_page(inbox, browser):
    def load(path, height=800, **options):
        size = {"width": 1280, "height": height}
        page = browser.page(inbox.cookie["url"], viewport=size, **options)
        page.context.add_cookies([inbox.cookie])
        page.goto(path)
        return page

    yield load
    browser.close_pages()


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_approve_takes_a_click_after_a_note_and_covers_no_check(inbox, open_page):
    page = open_page(FIRST)
    checks, bar = (page.locator(selector).bounding_box() for selector in ("#checks", ".deciding"))
    assert checks["y"] + checks["height"] <= bar["y"] + 1
    page.mouse.move(900, 400)
    page.mouse.wheel(0, 2000)
    eventually(lambda: page.evaluate("scrollY + innerHeight >= document.body.scrollHeight - 1"))
    target = middle(page.locator("#approve"))
    page.mouse.click(*middle(page.get_by_label("Note to the tenant")))
    page.keyboard.type("Go ahead.")
    assert middle(page.locator("#approve")) == target
    page.mouse.click(*target, delay=100)
    page.get_by_role("link", name="“Scale to 4 members” on orders").click()
    expect(page).to_have_url("/p/acme-shop/operations/first/")
    assert inbox.decided == [("first", "Go ahead.")]


@pytest.mark.parametrize("scripts", [True, False])
def test_a_double_click_or_a_held_enter_decides_only_what_was_read(inbox, open_page, scripts):
    page = open_page(FIRST, height=1600, java_script_enabled=scripts)
    # Animations stand still, so the test does not depend on how fast the machine is.
    devtools = page.context.new_cdp_session(page)
    devtools.send("Animation.setPlaybackRate", {"playbackRate": 0})
    with page.expect_navigation():
        page.mouse.click(*middle(page.locator("#approve")))
    expect(page.locator("#its-service")).to_have_text("carts")
    page.mouse.click(*middle(page.locator("#approve")))
    for _ in range(5):
        page.keyboard.down("Enter")
    page.keyboard.up("Enter")
    page.get_by_label("Note to the tenant").fill("I have read it.")
    with page.expect_navigation():
        page.locator("#approve").click()
    assert inbox.decided == [("first", ""), ("second", "I have read it.")]


def test_the_next_request_can_be_decided_after_a_moment(inbox, open_page):
    page = open_page(FIRST)
    for _ in inbox.services:
        with page.expect_navigation():
            page.locator("#approve").click()
    assert [uid for uid, _ in inbox.decided] == ["first", "second"]


@pytest.mark.parametrize("height", [800, 1600])
def test_a_poll_leaves_the_button_under_the_pointer(inbox, open_page, height):
    page, orders = open_page(FIRST, height), inbox.services["first"]
    page.locator("#approve").hover()
    target = middle(page.locator("#approve"))
    backup = fleet.request(orders, name="nightly", type_="Backup", phase="Running")
    run_concurrently(lambda: inbox.put(backup))
    page.evaluate(POLL)
    expect(page.locator("#others")).to_be_visible()
    assert middle(page.locator("#approve")) == pytest.approx(target, abs=1)
    with page.expect_navigation():
        page.mouse.down()
        page.mouse.up()
    assert inbox.decided == [("first", "")]


def test_a_poll_does_not_take_a_link_away_between_press_and_release(inbox, open_page):
    page = open_page(FIRST)
    page.locator("#waiting-second").hover()
    page.mouse.down()
    urgent = fleet.request(inbox.services["first"], type_="Failover")
    run_concurrently(lambda: inbox.put(urgent))
    page.evaluate(POLL)
    page.mouse.up()
    expect(page.locator("#its-service")).to_have_text("carts")
