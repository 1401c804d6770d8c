import pytest
from django.utils import timezone

from mirror.models import Operation
from notifications import mail
from notifications.models import Delivery
from tests.support import catalog, manifests
from tests.support.stack import free_port


def deliver():
    mail.address_new_events()
    for each in mail.due():
        mail.send(each)


@pytest.fixture
def ask(pages):
    def request(who, reason="Growth."):
        annotations = {manifests.REQUESTED_BY: pages.users[who].subject, manifests.REASON: reason}
        stored = catalog.stored(
            manifests.scale(catalog.running().manifest(), 4, annotations), phase="AwaitingApproval"
        )
        pages.put(stored)
        return stored

    return request


def test_each_provider_is_told_once_even_if_the_mirror_is_rebuilt(pages, ask, mailoutbox):
    request = ask("tenant", "R&D <needs> it.\nBcc: someone@demo.example")
    deliver()
    Operation.objects.all().delete()
    pages.put(request)
    deliver()
    assert sorted(each.recipients() for each in mailoutbox) == [
        ["provider2@demo.example"],
        ["provider@demo.example"],
    ]
    assert mailoutbox[0].subject == "Approval needed: Scale of acme-shop/orders"
    assert "Demo tenant asks" in mailoutbox[0].body
    assert "R&D <needs> it.\nBcc" in mailoutbox[0].body
    assert f"/approvals/acme-shop/{request['metadata']['name']}/" in mailoutbox[0].body


def test_a_provider_is_not_told_of_their_own_request(ask, mailoutbox):
    ask("provider")
    deliver()
    assert [each.to for each in mailoutbox] == [["provider2@demo.example"]]


def test_mail_that_cannot_be_sent_is_tried_again_later(ask, settings, mailoutbox):
    ask("provider")
    working = settings.EMAIL_BACKEND
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", free_port()
    deliver()
    assert "refused" in Delivery.objects.get().last_error
    assert mail.due() == []
    settings.EMAIL_BACKEND = working
    Delivery.objects.update(next_attempt_at=timezone.now())
    deliver()
    assert len(mailoutbox) == 1
