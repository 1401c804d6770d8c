import re

import pytest
from django.contrib.sessions.models import Session

from chandlery.core.accounts.models import Token
from chandlery.core.accounts.tokens import authenticate
from tests.console.test_accessibility import _FINDINGS, AXE
from tests.helpers.authentication import PASSWORD
from tests.helpers.manifests import unique

NEW, LAPTOP = "/account/tokens/new/", {"name": " My  laptop ", "scopes": "write", "days": "30"}


def test_an_old_session_confirms_and_then_sees_its_token_once(pages):
    user = pages.users["tenant"]
    user.set_password(PASSWORD)
    user.save()
    client = pages.client("tenant")
    reauthenticate_url = client.post(NEW, LAPTOP).url
    assert reauthenticate_url.startswith("/accounts/reauthenticate/")
    assert not Token.objects.exists()

    page = client.post(reauthenticate_url, {"password": PASSWORD}, follow=True)
    secret = re.search(r"chy_\w{48}", page.text)[0]
    token = authenticate(secret).token
    assert (token.name, token.scopes) == ("My laptop", ["read", "write"])
    assert "already a token" in client.post(NEW, LAPTOP).text
    listed = client.get("/account/tokens/").text
    assert token.prefix in listed
    assert secret not in listed + str([session.get_decoded() for session in Session.objects.all()])

    revoke = f"/account/tokens/{token.pk}/revoke/"
    pages.client("developer").post(revoke)
    assert authenticate(secret)
    client.post(revoke)
    assert authenticate(secret) is None


@pytest.mark.long
def test_a_project_token_is_made_and_revoked_in_a_browser(stack, browser):
    page, name = browser.sign_in(stack, "tenant"), unique("pipeline")
    page.add_init_script(AXE)
    page.get_by_role("link", name="API tokens").click()
    page.get_by_role("link", name="Create token").click()
    page.get_by_label("Name").fill(name)
    page.get_by_label("Write").check()
    # The access table cannot show axe these two pages, which need a fresh sign-in.
    findings = page.evaluate(_FINDINGS)
    page.get_by_role("button", name="Create token").click()
    secret = page.locator("#secret").inner_text()
    assert findings + page.evaluate(_FINDINGS) == []
    stored = "SELECT role, scopes FROM accounts_token WHERE prefix = ?"
    assert stack.query(stored, secret[:12]) == [("developer", '["read", "write"]')]

    page.get_by_role("link", name=f"Revoke… {name}").click()
    page.get_by_role("button", name="Revoke token").click()
    page.get_by_text(f"{name} is revoked.").wait_for()
    assert stack.query(stored, secret[:12]) == []
