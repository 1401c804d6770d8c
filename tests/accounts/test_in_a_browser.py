"""Creates an organization and invites its members in a browser, with the real worker's mail."""

import pytest
from playwright.sync_api import expect

from tests.console.test_accessibility import _FINDINGS, AXE
from tests.helpers.authentication import PASSWORD, set_up_second_factor, wait_for_mailed_link
from tests.helpers.manifests import unique


def press(page, name, role="button"):
    page.get_by_role(role, name=name, exact=True).click()


def join(page, link):
    page.goto(link)
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Create account")


@pytest.mark.long
def test_an_organization_is_created_joined_and_left(stack, browser):
    slug = unique("org")
    lead, developer = f"lead@{slug}.example", f"developer@{slug}.example"
    provider = browser.sign_in(stack, "provider")
    provider.goto("/organizations/new/")
    provider.get_by_label("Name").fill(slug)
    provider.get_by_label("First admin's email").fill(lead)
    press(provider, "Create organization")
    expect(provider.get_by_text(f"No mail server is set up, so give {lead}")).to_be_visible()

    page = browser.page(stack.url, java_script_enabled=False)
    join(page, provider.locator(".invitation-link .mono").inner_text())
    press(page, "Create project", "link")
    page.get_by_label("Name").fill("Api")
    press(page, "Create project")
    press(page, "Invite", "link")
    page.get_by_label("Email").fill(developer)
    press(page, "Create invitation")

    # The access table cannot show axe these pages, which need a fresh sign-in or a second factor.
    member = browser.page(stack.url)
    member.add_init_script(AXE)
    join(member, wait_for_mailed_link(stack, developer))
    expect(member.get_by_role("link", name="Create service")).to_be_visible()
    member.goto("/accounts/2fa/add/")
    findings = member.evaluate(_FINDINGS)
    set_up_second_factor(member)
    for path in ("codes", "codes/renew", "remove", "reauthenticate"):
        member.goto(f"/accounts/2fa/{path}/")
        findings += member.evaluate(_FINDINGS)
    assert findings == []

    page.reload()
    press(page, developer, "link")
    page.get_by_label("Api").select_option("No role")
    press(page, "Save roles")
    assert "/accounts/login/" in member.goto(f"/p/{slug}-api/services/").url

    page.goto(f"/o/{slug}/projects/{slug}-api/delete/")
    page.get_by_label("to confirm").fill(f"{slug}-api")
    press(page, "Delete project")
    expect(page.get_by_text("No projects yet")).to_be_visible()
