"""Notification mail, over real SMTP."""

import pytest
from django.urls import reverse
from django.utils import timezone

from chandlery.core.accounts import emails
from chandlery.core.accounts.models import User
from console.notifications.health import mail_health
from console.notifications.models import Delivery
from tests.helpers import catalog, manifests
from tests.helpers.mailpit import Mailpit
from tests.notifications.sample_events import run_worker


@pytest.fixture
def mailpit(settings, tmp_path):
    server = Mailpit(tmp_path)
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", server.smtp_port
    return server


def test_what_people_wrote_arrives_as_text_and_adds_no_header(orders, mailpit):
    User.objects.filter(email="provider@demo.example").update(name="Zoë\r\nBcc: a@demo.example")
    request = orders.ask("provider", "R&D <b>needs</b> it.\n.\nBcc: b@demo.example")
    with mailpit.running():
        run_worker()
        [message] = mailpit.messages()
    assert (message["To"], message["Bcc"]) == ("provider2@demo.example", None)
    assert message["Subject"] == "Approval needed: Scale of acme-shop/orders"
    text, html = (message.get_body([kind]).get_content() for kind in ("plain", "html"))
    assert "Zoë Bcc: a@demo.example asks" in text
    assert "> R&D <b>needs</b> it.\n> .\n> Bcc: b@" in text.replace("\r", "")
    assert "R&amp;D &lt;b&gt;needs" in html
    assert reverse("approvals:review", args=["acme-shop", request["metadata"]["name"]]) in text
    assert mail_health().state == "good"


def test_a_manifest_cannot_write_the_subject(orders, mailoutbox):
    request = manifests.scale(orders.service.manifest(), 4)
    request["spec"]["serviceRef"]["name"] = "x\nBcc: a@demo.example"
    orders.pages.put(catalog.stored(request, phase="Rejected", reason="ServiceNotFound"))
    run_worker()
    name = request["metadata"]["name"]
    assert {message.subject for message in mailoutbox} == {
        f"Could not start: Scale of acme-shop/{name}"
    }


def test_mail_waits_for_a_server_that_is_down(orders, mailpit):
    orders.ask("provider")
    run_worker()
    run_worker()
    assert Delivery.objects.get().attempts == 1
    assert (mail_health().state, mail_health().summary) == (
        "bad",
        "1 message waits to be sent. The mail server could not be reached: Connection refused.",
    )
    with mailpit.running():
        delivery = Delivery.objects.get()
        again = {"delivery": delivery.uid, "attempts": 1}
        orders.pages.client("provider").post(reverse("notifications:mail-retry"), again)
        run_worker()
        [message] = mailpit.messages()
    assert delivery.message_id in message["Message-ID"]
    assert mail_health().state == "good"


def test_the_status_counts_password_links_too(pages, mailpit):
    emails.queue_password_link(pages.users["tenant"])
    emails.send_due_emails()
    assert mail_health().state == "warn"
    assert mail_health().summary.startswith("1 message waits")


def test_an_address_that_the_server_refuses_is_given_up_and_holds_up_no_other(orders, mailpit):
    orders.ask()
    with mailpit.running("--smtp-allowed-recipients=^provider2@"):
        run_worker()
        assert [message["To"] for message in mailpit.messages()] == ["provider2@demo.example"]
    assert not Delivery.objects.exclude(next_attempt_at=None).exists()
    assert "answered 550" in mail_health().summary


def test_without_a_server_each_message_is_a_file_and_the_status_says_so(orders, settings, tmp_path):
    settings.EMAIL_BACKEND = "chandlery.core.accounts.mail_folder.EmailBackend"
    settings.EMAIL_FILE_PATH = tmp_path
    before = timezone.now()
    orders.set_phase("Failed")
    run_worker()
    assert len(list(tmp_path.glob("*.log"))) == 4
    health = mail_health()
    assert (health.state, health.last_seen > before) == ("warn", True)
    assert str(tmp_path) in health.summary
