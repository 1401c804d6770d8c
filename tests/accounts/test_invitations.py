from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial

import pytest
from django.core import mail
from django.test import Client
from django.utils import timezone

from chandlery.core.accounts.commands import invitations
from chandlery.core.accounts.commands.users import create_user
from chandlery.core.accounts.models import (
    Invitation,
    Membership,
    Organization,
    QueuedEmail,
    Role,
    User,
)
from chandlery.core.audit.models import AuditEvent
from chandlery.core.audit.record import AuditOrigin
from chandlery.core.db.locks import named_lock
from tests.helpers.authentication import PASSWORD
from tests.helpers.concurrency import run_concurrently

NEWCOMER = "newcomer@demo.example"


def invite(by, email=NEWCOMER, slug="acme", project="acme-shop", role="developer"):
    return by.post("people:invite", slug, email=email, project=project, role=role)


def test_an_invitation_sent_and_accepted_twice_makes_one_member(tenancy, mailed):
    typed = " Newcomer@Demo.example "
    run_concurrently(*[partial(invite, tenancy.admin, typed, tenancy.slug, tenancy.namespace)] * 2)
    [link] = mailed()
    assert mail.outbox[0].to == [NEWCOMER]
    assert (
        link.split("/")[-2].split(".")[0]
        not in tenancy.admin.get("people:members", tenancy.slug).text
    )

    responses = run_concurrently(
        *(partial(Client().post, link, {"password": PASSWORD}) for _ in range(2))
    )
    late, accepted = sorted(responses, key=lambda response: response.url != "/accounts/login/")
    assert "If you have just accepted it, sign in." in late.client.get(late.url).text
    assert accepted.client.get(accepted.url).status_code == 200
    assert Membership.objects.get(user__email=NEWCOMER).role == "developer"
    assert Client().get(link).status_code == 404


def test_a_second_click_while_accepting_redirects_to_sign_in(tenancy, mailed):
    invite(tenancy.admin, NEWCOMER, tenancy.slug, tenancy.namespace)
    [link] = mailed()
    origin = AuditOrigin(NEWCOMER, AuditEvent.Source.CONSOLE)
    with ThreadPoolExecutor(1) as pool, named_lock():
        user = create_user(origin, NEWCOMER, PASSWORD)
        second = pool.submit(run_concurrently, partial(Client().post, link, {"password": PASSWORD}))
        wait([second], timeout=1)
        invitations.accept(origin, Invitation.objects.get(email=NEWCOMER), user)
    [late] = second.result()
    assert late.status_code == 302
    assert "If you have just accepted it, sign in." in late.client.get(late.url).text


def test_only_the_invited_account_can_accept_and_must_sign_in(tenancy, as_demo, mailed):
    person = tenancy.person("known")
    invite(tenancy.admin, person.user.email, tenancy.slug, tenancy.namespace, "user")
    [link] = mailed()
    assert "Sign in to accept" in Client().post(link, {"password": "another long password"}).text
    assert "for another address" in as_demo("provider").client.post(link).text
    assert not person.user.memberships.exists()
    person.client.post(link)
    assert person.user.memberships.get().role == Role.USER
    assert User.objects.get(pk=person.user.pk).check_password(PASSWORD)


def test_an_invitation_outlasts_an_outage(tenancy, mailed, outage, client):
    invite(tenancy.admin, NEWCOMER, tenancy.slug, tenancy.namespace)
    [link] = mailed()
    with outage():
        assert "does not answer" in client.post(link, {"password": PASSWORD}).text
    assert client.post(link, {"password": PASSWORD}).url == tenancy.project.get_absolute_url()


def test_invited_staff_join_with_their_role(console, as_demo, mailed, client):
    as_demo("provider").post("people:invite-staff", email=NEWCOMER, role="support")
    client.post(mailed()[0], {"password": PASSWORD})
    assert client.get("/fleet/").status_code == 200
    assert User.objects.get(email=NEWCOMER).staff_role == "support"


@pytest.mark.parametrize(
    ("email", "cause"),
    [
        ("provider@demo.example", "hold no role in an organization"),
        ("Viewer@demo.example", "already has a role there"),
        ("a@demo.example\nBcc: b@demo.example", "valid email"),
    ],
)
def test_staff_members_and_invalid_addresses_cannot_be_invited(as_demo, email, cause):
    assert cause in invite(as_demo("tenant"), email).text
    assert not Invitation.objects.exists()


def test_a_provider_invites_only_an_organizations_first_admin(as_demo, mailed, client):
    provider = as_demo("provider")
    provider.post("people:create-organization", name="Initech", email="first@demo.example")
    [replaced] = mailed()
    assert "hold no role" in invite(provider, provider.user.email, "initech").text
    invite(provider, "outsider@demo.example", "initech")
    [link] = mailed()
    assert client.get(replaced).status_code == 404
    as_demo("outsider").client.post(link)
    assert Organization.objects.get(slug="initech").admins.get().identity == "outsider"
    assert invite(provider, NEWCOMER, "initech").status_code == 403


def test_an_expired_link_works_again_once_resent_and_not_once_withdrawn(as_demo, mailed, client):
    tenant = as_demo("tenant")
    invite(tenant)
    [link], number = mailed(), Invitation.objects.get().pk
    Invitation.objects.update(expires_at=timezone.now())
    assert "The invitation expired" in client.post(link, {"password": PASSWORD}).text
    tenant.post("people:resend", "acme", number)
    assert client.get(mailed()[0]).status_code == 200
    as_demo("outsider").post("people:withdraw", "globex", number)
    assert client.get(link).status_code == 200
    tenant.post("people:withdraw", "acme", number)
    assert client.get(link).status_code == 404


def test_demoting_an_admin_withdraws_their_invitations(pages, as_demo):
    pages.users["developer"].administered_organizations.add(Organization.objects.get(slug="acme"))
    invite(as_demo("developer"))
    assert Invitation.objects.exists()
    as_demo("tenant").post("people:member", "acme", "developer", **{"initial-admin": "True"})
    assert not Invitation.objects.exists()


def test_mail_that_cannot_be_sent_says_so_and_is_tried_again(as_demo, mailed, settings, dead_port):
    tenant, working = as_demo("tenant"), settings.EMAIL_BACKEND
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", dead_port
    assert invite(tenant).status_code == 302
    assert mailed() == []
    assert "Connection refused" in tenant.get("people:members", "acme").text
    settings.EMAIL_BACKEND = working
    assert mailed() == []
    QueuedEmail.objects.update(due_at=timezone.now())
    assert (len(mailed()), len(mailed())) == (1, 0)


def test_a_name_stays_text_in_pages_and_mail(as_demo, mailed, client):
    tenant = as_demo("tenant")
    tenant.post("people:settings", "acme", name="<b>R&D</b>\r\nBcc: x@demo.example")
    invite(tenant)
    [link] = mailed()
    assert mail.outbox[0].subject == "Join <b>R&D</b> Bcc: x@demo.example on Chandlery"
    assert "<b>R&D</b>" in mail.outbox[0].body
    assert "Join &lt;b&gt;R&amp;D" in client.get(link).text


def test_a_provider_cannot_withdraw_an_open_sign_up(as_demo, client, settings):
    settings.OPEN_SIGN_UP = True
    client.post("/accounts/signup/", {"email": NEWCOMER})
    as_demo("provider").post("people:withdraw-staff", Invitation.objects.get().pk)
    assert Invitation.objects.get().email == NEWCOMER


def test_sign_up_is_closed_unless_opened_and_then_proves_the_address(
    console, client, mailed, settings
):
    assert client.post("/accounts/signup/", {"email": NEWCOMER}).status_code == 403
    assert mailed() == []
    settings.OPEN_SIGN_UP = True
    client.post("/accounts/signup/", {"email": NEWCOMER})
    assert not User.objects.filter(email=NEWCOMER).exists()
    assert (
        "not in a project yet" in client.post(mailed()[0], {"password": PASSWORD}, follow=True).text
    )
    Client().post("/accounts/signup/", {"email": NEWCOMER})
    assert "/password/reset/" in mailed()[0]
