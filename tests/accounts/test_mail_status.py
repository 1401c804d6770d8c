"""Pages report mail as sent only when it is. With no mail server, they show invitation links."""

import re
from datetime import timedelta
from smtplib import SMTPDataError, SMTPSenderRefused

import pytest
from django.db.models import F

from chandlery.core.accounts import emails
from chandlery.core.accounts.mail_server import explain_failure
from chandlery.core.accounts.models import Invitation, QueuedEmail, User
from console.notifications.health import mail_health
from tests.accounts.test_invitations import NEWCOMER, invite
from tests.helpers.authentication import PASSWORD
from tests.helpers.mailpit import Mailpit

PEOPLE = "/o/acme/people/"


@pytest.fixture
def no_mail_server(settings, tmp_path):
    settings.EMAIL_BACKEND = "chandlery.core.accounts.mail_folder.EmailBackend"
    settings.EMAIL_FILE_PATH = tmp_path


def shown_links(client):
    return re.findall(r"/invitation/[^/<]+/", client.get(PEOPLE).text)


def test_resending_says_whether_a_mail_goes(pages, as_demo, mailed):
    invite(as_demo("tenant"))
    mailed()
    client = pages.client("tenant")
    resend = f"/o/acme/invitations/{Invitation.objects.get().pk}/resend/"
    text = client.post(resend, follow=True).text
    assert ("No second mail was sent" in text, "on its way" in text, mailed()) == (True, False, [])
    Invitation.objects.update(expires_at=F("expires_at") - timedelta(minutes=2))
    assert "on its way" in client.post(resend, follow=True).text
    assert len(mailed()) == 1
    assert shown_links(client) == []


def test_a_refused_address_is_explained_and_not_retried(pages, as_demo, settings, tmp_path):
    server = Mailpit(tmp_path)
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", server.smtp_port
    invite(as_demo("tenant"))
    with server.running("--smtp-allowed-recipients=^nobody@"):
        emails.send_due_emails()
    email = QueuedEmail.objects.get()
    assert email.due_at is None
    assert email.last_error.startswith("The mail server refused the address. It answered 550: ")
    assert "There will be no more attempts." in pages.client("tenant").get(PEOPLE).text
    assert "given up" in mail_health().summary


@pytest.mark.parametrize(
    ("error", "permanent"),
    [
        (SMTPDataError(554, b"Rejected as spam"), True),
        (SMTPSenderRefused(550, b"Unknown sender", "a@demo.example"), True),
        (SMTPDataError(451, b"Try later"), False),
        (TimeoutError(), False),
    ],
)
def test_only_a_permanent_refusal_is_final(error, permanent):
    assert explain_failure(error).permanent is permanent


def test_without_a_server_only_those_who_may_invite_see_the_link(
    pages, as_demo, client, no_mail_server
):
    invite(as_demo("tenant"))
    [link] = shown_links(pages.client("tenant"))
    assert "Create account" in client.get(link).text
    assert shown_links(pages.client("provider")) == shown_links(pages.client("support")) == []
    assert "no mail will arrive" in client.get("/accounts/password/reset/done/").text


def test_a_shown_link_opens_no_existing_account(pages, as_demo, client, no_mail_server):
    outsider = pages.users["outsider"]
    invite(as_demo("tenant"), outsider.email)
    [link] = shown_links(pages.client("tenant"))
    for visitor in (client, pages.client("tenant")):
        visitor.post(link, {"password": PASSWORD})
    outsider.refresh_from_db()
    assert not outsider.check_password(PASSWORD)
    assert (outsider.memberships.count(), Invitation.objects.count()) == (1, 1)
    assert "Sign in to accept" in client.get(link).text


def test_beside_single_sign_on_a_shown_link_sets_no_password(
    pages, as_demo, client, no_mail_server, settings
):
    invite(as_demo("tenant"))
    [link] = shown_links(pages.client("tenant"))
    settings.OIDC_ISSUER = "https://login.demo.example"
    assert client.post(link, {"password": PASSWORD}).context["step"] == "single-sign-on"
    assert not User.objects.filter(email=NEWCOMER).exists()
