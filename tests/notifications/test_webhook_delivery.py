"""Webhook deliveries, as the test's own receiver on loopback sees them."""

import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from io import StringIO
from itertools import pairwise, repeat

import pytest
import standardwebhooks
from django.core.management import call_command
from django.db import connections
from django.utils import timezone

from chandlery.adapters import guarded_http
from chandlery.core.accounts.encryption import encrypt
from chandlery.core.accounts.models import Project
from chandlery.core.audit.models import AuditEvent
from console.notifications import fanout, outbox
from console.notifications.channels.webhook import send
from console.notifications.health import webhook_health, worker_health
from console.notifications.models import AuditCursor, Delivery, Webhook
from tests.helpers import manifests
from tests.helpers.concurrency import run_concurrently
from tests.helpers.receiver import ONLY_LOOPBACK
from tests.helpers.waiting import eventually
from tests.notifications.sample_events import run_worker, webhook


def webhook_deliveries():
    return Delivery.objects.filter(recipient=None)


def skip_the_wait():
    Delivery.objects.exclude(next_attempt_at=None).update(next_attempt_at=timezone.now())


def test_url_and_secret_are_stored_encrypted_and_calls_wait_while_they_cannot_be_read(
    orders, receiver, settings, monkeypatch
):
    hook = webhook(receiver.url, topics=["decided"])
    secret, stored = hook.secret, str(Webhook.objects.values().get())
    assert (receiver.url in stored, secret in stored) == (False, False)
    old, settings.SECRET_KEY = settings.SECRET_KEY, "another key"
    orders.decide(orders.ask())
    run_worker()
    assert (receiver.calls, "key has changed" in Webhook.objects.get().last_error) == ([], True)
    monkeypatch.setattr("sys.stdin", StringIO(old))
    call_command("seal_secrets", "--old-key")
    skip_the_wait()
    run_worker()
    [call] = receiver.calls
    assert standardwebhooks.Webhook(secret).verify(call.body, call.headers)


def test_a_call_is_signed_and_says_what_happened(orders, receiver, settings):
    hook = webhook(f"{receiver.url}/in?token=1", topics=["decided"])
    request = orders.decide(orders.ask(), verdict=manifests.REJECTED, note='"No" <now>')
    run_worker()
    [call], metadata = receiver.calls, request["metadata"]
    payload = standardwebhooks.Webhook(hook.secret).verify(call.body, call.headers)
    assert (call.path, payload["type"]) == ("/in?token=1", "operation.rejected")
    assert payload["data"] == {
        "summary": "Rejected: Scale of acme-shop/orders",
        "text": "Demo provider rejected “Scale to 4 members”.",
        "url": f"{settings.CONSOLE_URL}/p/acme-shop/operations/{metadata['name']}/",
        "project": "acme-shop",
        "service": {"name": "orders", "uid": orders.service.uid},
        "operation": {
            "name": metadata["name"],
            "uid": metadata["uid"],
            "type": "Scale",
            "title": "Scale to 4 members",
            "requestedBy": "Demo tenant",
        },
        "decidedBy": "Demo provider",
        "note": '"No" <now>',
    }


def test_only_the_project_s_own_and_the_providers_webhooks_are_called(orders, receiver):
    for namespace in ("acme-shop", "globex-web", ""):
        webhook(f"{receiver.url}/{namespace}", namespace)
    webhook(f"{receiver.url}/paused", paused=True)
    orders.ask()
    run_worker()
    assert sorted(call.path for call in receiver.calls) == ["/", "/acme-shop"]


def test_slack_gets_what_people_wrote_as_plain_text_within_its_limit(orders, receiver):
    webhook(receiver.url, format="slack")
    orders.ask(why="<!channel> *now* <https://a.example|here>" + "&" * 5000)
    run_worker()
    message = receiver.calls[0].json
    title, _, quote = (block["text"] for block in message["blocks"])
    assert message["text"].endswith("|Approval needed: Scale of acme-shop/orders>")
    assert "channel" not in message["text"] + title["text"]
    assert quote["type"] == "plain_text"
    assert quote["text"].startswith("&lt;!channel&gt; *now* &lt;https://a.example|here&gt;&amp;")
    assert quote["text"].endswith("&amp;…")
    assert len(quote["text"]) <= 3000


def test_a_standard_webhook_gets_all_related_events_and_slack_only_the_first(orders, receiver):
    for format_ in ("standard", "slack"):
        webhook(f"{receiver.url}/{format_}", format=format_)
    orders.fail_backup()
    orders.set_phase("Degraded", "BackupFailed")
    run_worker()
    assert sorted(call.path for call in receiver.calls) == ["/slack", "/standard", "/standard"]


def test_a_private_address_is_not_reached_unless_the_provider_allows_it(orders, receiver, settings):
    settings.ALLOWED_NETWORKS, settings.PROVIDER_NETWORKS = (), ONLY_LOOPBACK
    tenants = webhook(f"http://localhost:{receiver.server_port}/tenant")
    webhook(f"{receiver.url}/provider", "")
    orders.ask()
    run_worker()
    assert ([call.path for call in receiver.calls], receiver.connections) == (["/provider"], 1)
    refused = tenants.deliveries.get()
    assert (refused.state, refused.next_attempt_at) == ("failed", None)
    assert refused.outcome.startswith("localhost is a private address.")
    assert "1 failing at the tenant's end" in webhook_health().summary


def test_a_failure_is_retried_with_backoff_as_the_same_message_and_then_given_up(orders, receiver):
    webhook(receiver.url, "")
    receiver.status, waits = 500, []
    orders.ask()
    run_worker()
    while (delivery := webhook_deliveries().get()).next_attempt_at:
        waits.append(delivery.next_attempt_at - delivery.last_attempt_at)
        assert outbox.list_ready_lanes() == []
        skip_the_wait()
        run_worker()
    assert (delivery.state, len(receiver.calls)) == ("failed", 9)
    assert delivery.outcome == "The receiver answered 500 Internal Server Error."
    assert all(first < second for first, second in pairwise(waits[:-1]))
    assert sum(waits, timedelta()) > timedelta(days=1)
    assert len({(call.headers["webhook-id"], call.body) for call in receiver.calls}) == 1
    assert webhook_health().state == "warn"


def test_retry_after_is_honoured_and_410_pauses_the_webhook(orders, receiver):
    webhook(receiver.url)
    receiver.status, receiver.headers = 429, {"Retry-After": "7200"}
    orders.ask()
    run_worker()
    assert webhook_deliveries().get().next_attempt_at > timezone.now() + timedelta(hours=1)
    receiver.status = 410
    skip_the_wait()
    run_worker()
    assert Webhook.objects.get().paused
    assert AuditEvent.objects.get(action="webhook.pause").actor == "console"


def test_what_an_old_url_answers_says_nothing_of_the_new_one(orders, receiver):
    stale_webhook = webhook(receiver.url)
    receiver.status = 410
    orders.ask()
    fanout.process_new_events()
    Webhook.objects.update(encrypted_url=encrypt(f"{receiver.url}/moved"))
    assert send(webhook_deliveries().get(), stale_webhook).state == "failed"
    assert Webhook.objects.values_list("paused", "last_error").get() == (False, "")


def test_what_waits_is_dropped_when_its_webhook_is_paused(orders, receiver):
    paused = webhook(receiver.url, "")
    orders.ask()
    fanout.process_new_events()
    Webhook.objects.filter(id=paused.id).update(paused=True)
    run_worker()
    assert (receiver.calls, {delivery.state for delivery in webhook_deliveries()}) == (
        [],
        {"dropped"},
    )


def test_a_deleted_project_s_webhooks_go_with_it(orders, receiver):
    webhook(receiver.url)
    orders.ask()
    fanout.process_new_events()
    Project.objects.get(namespace="acme-shop").delete()
    orders.set_phase("Failed")
    run_worker()
    assert (receiver.calls, Webhook.objects.count()) == ([], 0)


def test_an_attempt_that_died_with_its_worker_is_made_again(orders, receiver, monkeypatch):
    hook = webhook(receiver.url)
    orders.ask()
    fanout.process_new_events()
    with monkeypatch.context() as dying, pytest.raises(SystemExit):  # noqa: PT012
        dying.setattr(guarded_http, "post", lambda *_: sys.exit())
        outbox.process_lane(hook.id)
    run_worker()
    assert (webhook_deliveries().get().state, receiver.calls) == ("sending", [])
    skip_the_wait()
    run_worker()
    assert (webhook_deliveries().get().state, len(receiver.calls)) == ("delivered", 1)


def test_an_unexpected_error_is_retried_and_logs_no_url(orders, receiver, monkeypatch, caplog):
    webhook(f"{receiver.url}/token")
    monkeypatch.setattr(guarded_http, "post", lambda url, *_: int(url))
    orders.ask()
    run_worker()
    assert webhook_deliveries().get().state == "waiting"
    assert "ValueError" in caplog.text
    assert "/token" not in caplog.text + webhook_deliveries().get().outcome


def test_the_status_reports_a_stalled_worker_and_overdue_deliveries(orders, receiver):
    assert worker_health().state == "bad"
    webhook(receiver.url)
    orders.ask()
    fanout.process_new_events()
    assert (worker_health().state, webhook_health().state) == ("good", "good")
    long_ago = timezone.now() - timedelta(minutes=10)
    AuditCursor.objects.update(heartbeat_at=long_ago)
    webhook_deliveries().update(next_attempt_at=long_ago)
    assert (worker_health().state, webhook_health().state) == ("bad", "bad")
    run_worker()
    assert (worker_health().state, webhook_health().state) == ("good", "good")


def test_workers_at_once_send_each_thing_once(transactional_db, orders, receiver, mailoutbox):
    webhook(receiver.url)
    for _ in range(5):
        orders.ask()
    run_concurrently(run_worker, run_worker, run_worker, run_worker)
    run_worker()
    assert (len(receiver.calls), len(mailoutbox)) == (5, 10)


def test_stalled_webhooks_take_only_their_share_of_threads_and_mail_goes_on(
    transactional_db, orders, receiver, mailoutbox, settings
):
    def serve(lane):
        outbox.process_lane(lane)
        connections.close_all()

    threads = settings.CELERY_WORKER_CONCURRENCY
    hooks = [webhook(receiver.url).id for _ in range(threads + 1)]
    receiver.stall()
    orders.ask()
    fanout.process_new_events()
    with ThreadPoolExecutor(threads) as pool:
        list(map(pool.submit, repeat(serve), [*hooks, outbox.MAIL_LANE]))
        eventually(
            lambda: len(mailoutbox) == 2 and len(receiver.calls) == outbox.MAX_CONCURRENT_WEBHOOKS
        )
        assert (
            webhook_deliveries().filter(state="sending").count() == outbox.MAX_CONCURRENT_WEBHOOKS
        )
        receiver.released.set()
    run_worker()
    assert (
        webhook_deliveries().filter(state="delivered").count() == len(receiver.calls) == len(hooks)
    )
