"""Single sign-on, against a real OpenID Connect server on loopback."""

import json
import os
import re
import runpy
from unittest.mock import patch

import pytest
import requests
from django.test import Client
from oidc_provider_mock import run_server_in_thread
from playwright.sync_api import expect

from chandlery.contract.errors import ChandleryError
from chandlery.core.accounts.models import Role, User
from chandlery.core.accounts.queries import active_providers
from chandlery.core.accounts.sign_in.groups import parse_group_map, roles_for_groups
from chandlery.core.audit.models import AuditEvent
from console.settings import sign_in
from tests.helpers.authentication import PASSWORD
from tests.helpers.people import Person

EMAIL = "federated@tenancy.example"
START = "/accounts/oidc/sso/login/"


class IdentityProvider:
    def __init__(self, url):
        self.url, self.http = url, requests.Session()

    def register(self, groups=(), subject="one", **claims):
        claims = {"email": EMAIL.title(), "email_verified": True, "groups": groups} | claims
        self.http.put(f"{self.url}/users/{subject}", json=claims).raise_for_status()

    def sign_in(self, groups=(), subject="one", client=None, start=START, **claims):
        """Returns the page on which the person ends up."""
        self.register(groups, subject, **claims)
        client = client or Client()
        authorize_url = client.get(start).url
        redirect = self.http.post(authorize_url, data={"sub": subject}, allow_redirects=False)
        return client.get(redirect.headers["Location"], follow=True)


def use_issuer(settings, url):
    """Configures single sign-on through the environment variables that an operator would set."""
    variables = {"ISSUER": url, "CLIENT_ID": "console", "CLIENT_SECRET": "any"}
    with (
        patch.dict(os.environ, {f"CHANDLERY_OIDC_{key}": v for key, v in variables.items()}),
        patch.multiple("console.settings.base", INSTALLED_APPS=[], MIDDLEWARE=[]),
    ):
        values = runpy.run_path(sign_in.__file__)
    for name in ("OIDC_ISSUER", "SOCIALACCOUNT_PROVIDERS"):
        setattr(settings, name, values[name])


@pytest.fixture(scope="module")
def issuer():
    with run_server_in_thread() as server:
        yield f"http://localhost:{server.server_port}"


@pytest.fixture
def idp(issuer, settings, monkeypatch):
    monkeypatch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
    use_issuer(settings, issuer)
    return IdentityProvider(issuer)


@pytest.fixture
def grouped(tenancy, settings):
    role_path = tenancy.project.role_path
    groups = {
        "devs": f"{role_path}:developer",
        "readers": [f"{role_path}:user", f"{tenancy.slug}/not-yet:user"],
        "leads": f"{tenancy.slug}:admin",
        "dba": "provider",
    }
    settings.OIDC_GROUPS = parse_group_map(json.dumps(groups))
    return tenancy


def signed_in_email(page):
    return getattr(page.context["user"], "email", None)


def test_roles_follow_groups_at_each_sign_in(idp, grouped, tmp_path):
    assert (
        signed_in_email(idp.sign_in(["readers", "devs", "leads", "other"], name="Demo federated"))
        == EMAIL
    )
    person = Person(User.objects.get(email=EMAIL, name="Demo federated"), tmp_path)
    kubectl = person.kubectl()
    kubectl("get", "secrets")
    assert person.get("people:members", grouped.slug).status_code == 200

    idp.sign_in("readers")
    assert "Forbidden" in kubectl.refused("get", "secrets")
    assert grouped.lists_services(kubectl)
    assert person.get("people:members", grouped.slug).status_code == 403

    assert AuditEvent.objects.get(action="organization.remove-admin").actor == "identity provider"

    idp.sign_in(["readers", "dba"])
    assert active_providers().contains(person.user)
    assert not person.user.memberships.exists()

    assert "not in a project yet" in idp.sign_in([]).text
    assert not grouped.lists_services(kubectl)


def test_a_role_that_a_person_gave_is_left_alone(idp, grouped):
    person = grouped.person("federated", Role.ADMIN)
    for groups in (["readers"], []):
        assert signed_in_email(idp.sign_in(groups)) == EMAIL
        assert person.user.memberships.get().role == Role.ADMIN


def test_a_password_does_not_bypass_group_roles(idp, grouped, mailed):
    grouped.person("federated")
    idp.sign_in(["devs"])
    response = Client().post("/accounts/login/", {"login": EMAIL, "password": PASSWORD})
    assert "Your roles come from your groups" in response.text
    idp.sign_in(["devs"], "two", email="two@tenancy.example")
    Client().post("/accounts/password/reset/", {"email": "two@tenancy.example"})
    assert mailed() == []


def test_a_change_that_cannot_reach_the_cluster_lets_nobody_in(idp, grouped, outage):
    idp.sign_in(["devs"])
    with outage():
        assert signed_in_email(idp.sign_in(["devs"])) == EMAIL
        page = idp.sign_in([])
    assert (signed_in_email(page), "does not answer" in page.text) == (None, True)
    idp.sign_in([])
    assert not User.objects.get(email=EMAIL).memberships.exists()


def test_the_last_provider_outlasts_their_group(idp, grouped):
    User.objects.update(staff_role="")
    idp.sign_in(["dba"])
    idp.sign_in([])
    assert active_providers().get().email == EMAIL


def test_an_invitation_is_accepted_without_a_password(idp, grouped, mailed):
    form = {"email": EMAIL, "project": grouped.namespace, "role": "user"}
    grouped.admin.post("people:invite", grouped.slug, **form)
    [link] = mailed()
    assert idp.sign_in().client.post(link).url == grouped.project.get_absolute_url()


def test_only_a_verified_and_known_address_gets_in(idp, pages):
    tenant = "tenant@demo.example"
    assert "has no account here" in idp.sign_in(["unmapped"]).text
    assert "not verified" in idp.sign_in(email=tenant, email_verified=False).text
    assert signed_in_email(idp.sign_in(email=tenant)) == tenant
    assert "belongs to someone else" in idp.sign_in(subject="two", email=tenant).text
    User.objects.filter(email=tenant).update(is_active=False)
    assert "deactivated" in idp.sign_in(email=tenant).text


def test_nobody_attaches_an_identity_to_the_account_that_is_signed_in(idp, pages):
    idp.sign_in(client=pages.client("provider"), start=f"{START}?process=connect")
    assert signed_in_email(idp.sign_in()) is None


def test_a_denied_or_unsolicited_callback_signs_nobody_in(idp, db, client):
    redirect = idp.http.post(client.get(START).url, data={"action": "deny"}, allow_redirects=False)
    assert "was cancelled" in client.get(redirect.headers["Location"], follow=True).text
    assert "did not work" in client.get(f"{START}callback/?code=a&state=b", follow=True).text


def test_a_server_that_is_down_is_reported(db, client, settings, dead_port):
    use_issuer(settings, f"http://127.0.0.1:{dead_port}")
    assert "did not work" in client.get(START, follow=True).text


def test_single_sign_on_works_in_a_browser_under_the_strict_csp(
    idp, transactional_db, pages, live_server, browser
):
    idp.register(email="tenant@demo.example")
    page = browser.page(live_server.url, java_script_enabled=False)
    # The server's own page asks the internet for a stylesheet.
    page.route(re.compile("^https:"), lambda route: route.fulfill(body="", content_type="text/css"))
    page.goto("/account/")
    page.get_by_role("link", name="Continue with single sign-on").click()
    page.get_by_placeholder("sub").fill("one")
    page.get_by_role("button", name="Authorize").click()
    expect(page.get_by_text("You can sign in with single sign-on")).to_be_visible()
    browser.close_pages()


def test_the_strongest_role_wins_and_staff_excludes_the_rest():
    groups = parse_group_map('{"a": ["x/y:user", "x:admin"], "b": "x/y:admin", "c": "support"}')
    assert roles_for_groups(["b", "a"], groups) == {"x/y": "admin", "x": "admin"}
    assert roles_for_groups(["a", "c"], groups) == {"": "support"}


@pytest.mark.parametrize("text", ["a=b", "[]", '{"a": "x:developer"}', '{"a": [1]}'])
def test_an_invalid_group_map_is_refused(text):
    with pytest.raises(ChandleryError, match="CHANDLERY_OIDC_GROUPS"):
        parse_group_map(text)
