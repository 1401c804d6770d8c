"""Passwords, rate limits on failed sign-ins, and second factors."""

from functools import partial
from io import StringIO

import pytest
from allauth.mfa.models import Authenticator
from django.contrib.sessions.models import Session
from django.core.management import CommandError, call_command
from django.test import Client

from chandlery.core.accounts.models import User
from chandlery.core.accounts.sign_in.sessions import SessionStore
from chandlery.core.audit.models import AuditEvent
from tests.helpers.authentication import PASSWORD, totp_code
from tests.helpers.concurrency import run_concurrently

LOCKED = "Too many failed attempts"


@pytest.fixture(autouse=True)
def _passwords(pages):
    for user in pages.users.values():
        user.set_password(PASSWORD)
        user.save()


def sign_in(who, password=PASSWORD, **headers):
    typed = {"login": f" {who.title()}@demo.example ", "password": password}
    return Client().post("/accounts/login/", typed, headers=headers)


def is_signed_in(client):
    return client.get("/account/").status_code == 200


def enrol(client):
    key = client.get("/accounts/2fa/add/").context["form"].secret
    codes = client.post("/accounts/2fa/add/", {"code": totp_code(key)}, follow=True)
    return key, codes.context["unused_codes"]


def sign_in_with_code(who, code):
    client = sign_in(who).client
    assert not is_signed_in(client)
    client.post("/accounts/2fa/authenticate/", {"code": code})
    return client


def test_concurrent_wrong_passwords_lock_only_that_account(transactional_db):
    guesses = [
        partial(sign_in, "tenant", "wrong", host=f"localhost:{n}", x_forwarded_for=f"192.0.2.{n}")
        for n in range(1, 9)
    ]
    run_concurrently(*guesses)
    while LOCKED not in sign_in("tenant", "wrong").text:
        assert AuditEvent.objects.filter(action="user.sign-in").count() <= 5
    assert AuditEvent.objects.filter(action="user.sign-in", outcome="refused").count() == 5
    assert LOCKED in sign_in("tenant").text
    assert is_signed_in(sign_in("viewer").client)


def test_behind_a_proxy_one_clients_failures_lock_out_no_other():
    for number in range(30):
        sign_in(f"guess{number}", x_forwarded_for=f"198.51.100.{number}, 192.0.2.1")
    assert LOCKED in sign_in("tenant", x_forwarded_for="192.0.2.1").text
    assert all(sign_in("tenant", x_forwarded_for="192.0.2.2").status_code == 302 for _ in range(35))


def test_a_deactivated_account_is_told_so():
    User.objects.filter(identity="viewer").update(is_active=False)
    response = sign_in("viewer")
    assert "This account is deactivated" in response.client.get(response.url).text
    assert not is_signed_in(response.client)


def test_a_forgotten_password_is_replaced_by_mail(client, mailed, settings):
    before = sign_in("tenant").client
    for email in ("Tenant@demo.example", "unknown@demo.example"):
        assert client.post("/accounts/password/reset/", {"email": email}).status_code == 302
    [link] = mailed()
    assert link.startswith(settings.CONSOLE_URL)
    new = "a different long password"
    client.post(client.get(link).url, {"password1": new, "password2": new})
    assert is_signed_in(sign_in("tenant", new).client)
    assert not is_signed_in(before)
    assert "no longer works" in Client().get(link).text
    assert AuditEvent.objects.get(action="user.set-password").actor == "tenant@demo.example"


def test_nobody_changes_their_own_email():
    client = sign_in("tenant").client
    client.post("/account/", {"name": "Renamed", "email": "other@demo.example"})
    assert User.objects.get(name="Renamed").email == "tenant@demo.example"
    assert client.get("/accounts/email/").status_code == 404


def test_staff_get_nowhere_without_a_second_factor_and_cannot_drop_it(settings):
    settings.STAFF_SECOND_FACTOR = True
    client, other = sign_in("support").client, sign_in("support").client
    assert client.get("/fleet/").url == client.post("/account/kubeconfig/").url
    assert client.get("/fleet/").url == "/accounts/2fa/add/"
    assert is_signed_in(sign_in("tenant").client)
    enrol(client)
    assert client.get("/fleet/").status_code == 200
    assert other.get("/fleet/").url.startswith("/accounts/login/")
    assert "Staff must keep" in client.post("/accounts/2fa/remove/").text


def test_each_code_works_once():
    key, recovery = enrol(sign_in("tenant").client)
    assert not is_signed_in(sign_in_with_code("tenant", totp_code(key, steps_ahead=10)))
    for code in (totp_code(key, steps_ahead=1), recovery[0]):
        assert [is_signed_in(sign_in_with_code("tenant", code)) for _ in range(2)] == [True, False]
    assert AuditEvent.objects.filter(detail__message="The code was wrong.").count() == 3


def test_a_second_factor_is_stored_encrypted_and_follows_a_new_secret_key(settings, monkeypatch):
    key, recovery = enrol(sign_in("tenant").client)
    assert key not in str(list(Authenticator.objects.values("data")))
    old, settings.SECRET_KEY = settings.SECRET_KEY, "another key"
    assert not is_signed_in(sign_in_with_code("tenant", recovery[0]))
    with pytest.raises(CommandError, match="Left 2 secrets under another key"):
        call_command("seal_secrets")
    monkeypatch.setattr("sys.stdin", StringIO(f"{old}\n"))
    call_command("seal_secrets", "--old-key")
    assert is_signed_in(sign_in_with_code("tenant", recovery[0]))
    assert is_signed_in(sign_in_with_code("tenant", totp_code(key, steps_ahead=1)))


def test_a_fallback_key_keeps_sessions_and_second_factors_until_they_are_encrypted_anew(settings):
    client = sign_in("tenant").client
    _, recovery = enrol(client)
    settings.SECRET_KEY, settings.SECRET_KEY_FALLBACKS = "another key", [settings.SECRET_KEY]
    assert is_signed_in(client)
    assert is_signed_in(sign_in_with_code("tenant", recovery[0]))
    call_command("seal_secrets")
    settings.SECRET_KEY_FALLBACKS = []
    assert is_signed_in(client)
    assert is_signed_in(sign_in_with_code("tenant", recovery[1]))


@pytest.mark.parametrize("stored", ["sealed:damaged", "é", "", "JBSWY3DPEHPK3PXP" * 2])
def test_a_second_factor_that_cannot_be_decrypted_lets_nobody_in_and_says_why(stored):
    signed_in = sign_in("tenant").client
    enrol(signed_in)
    Authenticator.objects.update(data={"secret": stored, "seed": stored, "used_mask": 0})
    client, code = sign_in("tenant").client, {"code": totp_code("JBSWY3DPEHPK3PXP" * 2)}
    pages = [
        client.post("/accounts/2fa/authenticate/", code),
        signed_in.post("/accounts/2fa/reauthenticate/", code),
        *(
            signed_in.get(path, follow=True)
            for path in ("/account/", "/accounts/2fa/codes/", "/accounts/2fa/codes/download/")
        ),
    ]
    for page in pages:
        assert "Your second factor cannot be decrypted" in page.text
        assert "CHANDLERY_SECRET_KEY_FALLBACKS" in page.text
    assert not is_signed_in(client)
    assert (
        AuditEvent.objects.filter(detail__message__icontains="could not be decrypted").count() == 1
    )


def test_a_copy_of_the_database_opens_no_session_and_shows_none(settings):
    client, thief = sign_in("tenant").client, Client()
    client.get("/accounts/2fa/add/")
    row = Session.objects.get()
    thief.cookies[settings.SESSION_COOKIE_NAME] = row.session_key
    assert (is_signed_in(client), is_signed_in(thief)) == (True, False)
    assert "mfa.totp.secret" in SessionStore().decode(row.session_data)
    assert row.session_data.startswith("sealed:")
    client.post("/accounts/logout/")
    assert not Session.objects.filter(pk=row.pk).exists()


def test_being_asked_for_a_code_can_be_cancelled():
    key, _ = enrol(sign_in("tenant").client)
    client = sign_in("tenant").client
    assert client.post("/accounts/logout/").url == "/accounts/login/"
    client.post("/accounts/2fa/authenticate/", {"code": totp_code(key, steps_ahead=1)})
    assert not is_signed_in(client)


def test_an_old_session_confirms_before_it_touches_the_second_factor(settings):
    client = sign_in("tenant").client
    enrol(client)
    session = client.session
    session["signed_in_at"] -= settings.ACCOUNT_REAUTHENTICATION_TIMEOUT + 1
    session.save()
    reauthenticate_url = client.get("/accounts/2fa/codes/").url
    assert reauthenticate_url.startswith("/accounts/reauthenticate/")
    assert client.post(reauthenticate_url, {"password": PASSWORD}).url == "/accounts/2fa/codes/"
    client.post("/accounts/2fa/remove/")
    assert is_signed_in(sign_in("tenant").client)
    assert AuditEvent.objects.filter(action="user.remove-second-factor").count() == 1


def test_a_provider_resets_anothers_second_factor_but_not_their_own():
    tenant, provider = sign_in("tenant").client, sign_in("provider").client
    enrol(tenant)
    provider.post("/people/tenant/second-factor/")
    assert not is_signed_in(tenant)
    assert is_signed_in(sign_in("tenant").client)
    assert "Only another provider" in provider.post("/people/provider/second-factor/").text


def test_a_locked_out_provider_is_recovered_without_the_cluster(capsys):
    before = sign_in("provider").client
    enrol(before)
    for _ in range(5):
        sign_in("provider", "forgotten")
    call_command("recover_provider", "Provider@demo.example")
    assert is_signed_in(sign_in("provider", capsys.readouterr().out.split()[-1]).client)
    assert not is_signed_in(before)
    with pytest.raises(CommandError, match="not a provider"):
        call_command("recover_provider", "tenant@demo.example")
