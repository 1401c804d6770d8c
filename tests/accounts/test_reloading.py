"""Reloading a page that showed a secret changes nothing, and claims nothing."""

import pytest
from playwright.sync_api import expect

from chandlery.core.accounts.models import Token
from chandlery.core.audit.models import AuditEvent
from tests.helpers.authentication import PASSWORD


@pytest.fixture
def account(transactional_db, pages, monkeypatch):
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "true")
    user = pages.users["tenant"]
    user.set_password(PASSWORD)
    user.save()
    return {"email": user.email, "password": PASSWORD}


def test_reloading_the_page_with_a_new_token(live_server, account, browser):
    page = browser.sign_in_at(live_server.url, account)
    page.goto("/account/tokens/new/")
    page.get_by_label("Name").click()
    page.keyboard.type("Laptop")
    page.keyboard.press("Enter")
    expect(page.locator("#secret")).to_contain_text("chy_")
    rows = AuditEvent.objects.count()

    page.reload()

    expect(page.get_by_role("link", name="Revoke… Laptop")).to_be_visible()
    expect(page.locator("#secret").or_(page.get_by_text("No token was made"))).to_have_count(0)
    assert (Token.objects.count(), AuditEvent.objects.count()) == (1, rows)
    browser.close_pages()
