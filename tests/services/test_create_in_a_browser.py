import pytest
from django.conf import settings
from playwright.sync_api import expect


@pytest.fixture
def session(transactional_db, pages):
    return pages.client("tenant").cookies[settings.SESSION_COOKIE_NAME].value


@pytest.mark.parametrize(("scripts", "memory"), [(True, "3"), (False, "1")])
def test_after_the_browser_s_back_the_fields_and_the_summary_agree(
    session, live_server, browser, scripts, memory
):
    page = browser.page(live_server.url, java_script_enabled=scripts)
    cookie = {"name": settings.SESSION_COOKIE_NAME, "value": session, "url": live_server.url}
    page.context.add_cookies([cookie])
    page.goto("/p/acme-shop/create/?step=2&plan=postgresql-development")
    page.get_by_label("Memory").click(click_count=3)
    page.keyboard.type("3")
    page.get_by_role("button", name="Continue").click()
    expect(page.get_by_role("button", name="Create service")).to_be_visible()
    page.go_back()
    expect(page.get_by_label("Memory")).to_have_value(memory)
    expect(page.locator("#summary")).to_contain_text(f"{memory} GiB memory")
