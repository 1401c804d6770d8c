"""Manages webhooks through the console. Calls go to the test's own receiver on loopback."""

import re
from functools import partial

import pytest
import standardwebhooks
from django.urls import reverse
from django.utils import timezone

from chandlery.core.audit.models import AuditEvent
from chandlery.core.ui.forms import new_request_key
from console.notifications.channels.webhook import OLD_SECRET_GRACE_PERIOD
from console.notifications.models import Delivery, Webhook
from tests.helpers.concurrency import run_concurrently
from tests.notifications.sample_events import run_worker, webhook

LIST = reverse("notifications:project-webhooks", args=["acme-shop"])
NEW, PAGER = f"{LIST}new/", f"{LIST}pager/"


@pytest.fixture
def tenant_client(pages):
    return pages.client("tenant")


@pytest.fixture
def pager(pages, receiver):
    return webhook(f"{receiver.url}/T0KEN", uid="pager")


def webhook_form(url, **changes):
    form = {"name": "Pager", "url": url, "format": "standard", "topics": ["failed"]}
    return form | request_key() | changes


def request_key():
    return {"request_key": new_request_key()}


def secret_on(page):
    return re.search(r"whsec_[^<]+", page.text)[0]


def signed_by(secret, call):
    try:
        return bool(standardwebhooks.Webhook(secret).verify(call.body, call.headers))
    except standardwebhooks.WebhookVerificationError:
        return False


def test_a_webhook_can_be_repaired_after_the_consoles_key_is_lost(pages, pager, receiver, settings):
    settings.SECRET_KEY = "another key"
    client = pages.client("tenant")
    assert "(unreadable)" in client.get(LIST).text
    client.post(f"{PAGER}test/", request_key())
    run_worker()
    assert "Or enter the URL again" in client.get(PAGER).text
    client.post(f"{PAGER}edit/", webhook_form(receiver.url))
    client.post(f"{PAGER}test/", request_key())
    run_worker()
    assert "Or rotate the signing secret" in client.get(PAGER).text
    secret = secret_on(client.post(f"{PAGER}rotate/", request_key(), follow=True))
    client.post(f"{PAGER}test/", request_key())
    run_worker()
    [call] = receiver.calls
    assert signed_by(secret, call)


def test_every_change_to_a_webhook_is_audited_without_its_url_or_secret(tenant_client, receiver):
    client = tenant_client
    page = client.post(NEW, webhook_form(f"{receiver.url}/T0KEN", name="<b>Pager</b>"), follow=True)
    secret, detail_url = secret_on(page), page.request["PATH_INFO"]
    for url in (LIST, detail_url, f"{detail_url}edit/"):
        assert not re.search("whsec_|T0KEN|<b>", client.get(url).text)

    client.post(f"{detail_url}edit/", webhook_form("", name="Renamed"))
    client.post(f"{detail_url}test/", request_key())
    run_worker()
    [call] = receiver.calls
    assert (call.path, call.json["type"], signed_by(secret, call)) == (
        "/T0KEN",
        "webhook.test",
        True,
    )
    assert "The receiver answered 200 OK." in client.get(detail_url).text

    client.post(f"{detail_url}edit/", webhook_form(f"{receiver.url}/T0KEN2"))
    assert Webhook.objects.get().url.endswith("/T0KEN2")
    client.post(f"{detail_url}pause/")
    assert "Resume it first" in client.post(f"{detail_url}test/", request_key(), follow=True).text
    client.post(f"{detail_url}pause/", {"resume": ""})
    client.post(f"{detail_url}rotate/", request_key())
    for _ in range(2):
        assert "No webhooks yet" in client.post(f"{detail_url}delete/", follow=True).text

    rows = AuditEvent.objects.filter(action__startswith="webhook.").order_by("id")
    actions = [row.action.partition(".")[2] for row in rows if row.outcome == "done"]
    assert actions == ["create", "edit", "test", "edit", "pause", "resume", "rotate", "delete"]
    assert {(row.actor, row.namespace) for row in rows} == {("tenant@demo.example", "acme-shop")}
    assert not re.search(r"whsec_|T0KEN|127\.0", str(list(rows.values())))


def test_a_new_secret_is_shown_only_to_who_made_it(pages, tenant_client, pager):
    tenant_client.post(f"{PAGER}rotate/", request_key())
    assert "whsec_" not in pages.client("developer").get(PAGER).text
    assert secret_on(tenant_client.get(PAGER)) == Webhook.objects.get().secret != pager.secret


def test_the_old_secret_signs_for_a_day_more(tenant_client, pager, receiver):
    form = request_key()
    for _ in range(2):
        secret = secret_on(tenant_client.post(f"{PAGER}rotate/", form, follow=True))
    for created_at in (timezone.now(), timezone.now() - OLD_SECRET_GRACE_PERIOD):
        Webhook.objects.update(secret_created_at=created_at)
        tenant_client.post(f"{PAGER}test/", request_key())
        run_worker()
    assert [signed_by(secret, call) for call in receiver.calls] == [True, True]
    assert [signed_by(pager.secret, call) for call in receiver.calls] == [True, False]


@pytest.mark.parametrize(
    ("changes", "field", "message"),
    [
        ({"url": "http://127.0.0.1/T0KEN"}, "url", "private address"),
        ({"url": "http://[::1]/"}, "url", "private address"),
        ({"url": "ftp://hooks.example/"}, "url", "starts with https://"),
        ({"url": "https://hooks.example/" + "x" * 2000}, "url", "at most 2000"),
        ({"name": "x" * 81}, "name", "at most 80"),
        ({"topics": []}, "topics", "at least one"),
    ],
)
def test_bad_input_is_refused_where_it_was_typed(tenant_client, changes, field, message):
    typed = webhook_form("https://hooks.example/") | changes
    page = tenant_client.post(NEW, typed)
    assert message in page.context["form"].errors[field][0]
    assert typed["url"] in page.text
    assert not Webhook.objects.exists()


def test_an_edit_cannot_lead_to_a_private_address_either(tenant_client, pager, settings):
    settings.ALLOWED_NETWORKS = ()
    assert tenant_client.post(f"{PAGER}edit/", webhook_form(f"{pager.url}2")).status_code == 422
    assert Webhook.objects.get().url == pager.url


def test_another_scope_s_webhook_is_not_found_under_one_s_own(pages, pager):
    for who, url in [
        ("outsider", "/p/globex-web/webhooks/pager/"),
        ("provider", "/notifications/webhooks/pager/"),
    ]:
        client = pages.client(who)
        assert (client.get(url).status_code, client.post(f"{url}pause/").status_code) == (404, 404)
        client.post(f"{url}delete/")
    assert not Webhook.objects.get().paused


def test_a_failed_call_is_retried_by_hand_once_however_often_the_form_is_sent(
    tenant_client, pager, receiver
):
    receiver.status = 500
    tenant_client.post(f"{PAGER}test/", request_key())
    run_worker()
    page = tenant_client.get(PAGER).text
    assert ("Failing" in page, "Words from inside" in page) == (True, False)
    again = {"delivery": Delivery.objects.get(state="failed").uid, "attempts": 1}
    for _ in range(2):
        tenant_client.post(f"{PAGER}retry/", again)
        run_worker()
    assert len(receiver.calls) == 2
    receiver.status = 204
    tenant_client.post(f"{PAGER}retry/", again | {"attempts": 2})
    run_worker()
    assert "Failing" not in tenant_client.get(PAGER).text


def test_the_number_of_webhooks_and_of_tests_is_limited(tenant_client, pager):
    for _ in range(10):
        refused = tenant_client.post(NEW, webhook_form(pager.url))
        tenant_client.post(f"{PAGER}test/", request_key())
    assert "The limit is 10 webhooks" in refused.text
    assert "a minute" in tenant_client.post(f"{PAGER}test/", request_key(), follow=True).text
    assert (Webhook.objects.count(), Delivery.objects.count()) == (10, 10)


def test_a_form_sent_twice_at_once_does_one_thing(transactional_db, pages, pager):
    clients = [pages.client("tenant") for _ in range(2)]
    for url, form in [(NEW, webhook_form(pager.url)), (f"{PAGER}test/", request_key())]:
        first, second = run_concurrently(*(partial(client.post, url, form) for client in clients))
        assert first.url == second.url
    assert (Webhook.objects.count(), Delivery.objects.count()) == (2, 1)
