"""Concurrent writers on PostgreSQL. One holds its transaction open while another runs into it."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import partial
from io import StringIO

import pytest
from django.core.cache import cache
from django.core.management import call_command
from django.db import connection, connections, transaction
from django.utils import timezone

from chandlery.contract.errors import RefusedError
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.commands import invitations
from chandlery.core.accounts.models import Invitation
from chandlery.core.audit.models import AuditEvent
from chandlery.core.audit.record import AuditOrigin
from chandlery.core.mirror import store
from chandlery.core.mirror.models import Service
from chandlery.core.mirror.sync import TableSink
from console.notifications import fanout, outbox
from console.notifications.commands import deliveries, personal, webhooks
from console.notifications.models import Delivery, Notice, NotificationPreference, Webhook
from console.notifications.topics import Preference, Topic
from console.support.commands import add_note
from console.support.models import StaffNote
from tests.helpers import catalog, manifests
from tests.helpers.concurrency import run_concurrently
from tests.notifications.sample_events import SampleEvents, webhook

pytestmark = [
    pytest.mark.skipif(connection.vendor != "postgresql", reason="SQLite has one writer."),
    pytest.mark.django_db(transaction=True),
]
SHOP = "acme-shop"


def on_own_connection(call):
    try:
        return call()
    finally:
        connections.close_all()


@contextmanager
def uncommitted(write):
    """Runs `write` in another thread, whose transaction commits when the block ends."""
    written, may_commit = threading.Event(), threading.Event()

    @transaction.atomic
    def hold():
        try:
            write()
        finally:
            written.set()
        assert may_commit.wait(30)

    with ThreadPoolExecutor(1) as pool:
        holder = pool.submit(on_own_connection, hold)
        written.wait()
        try:
            yield
        finally:
            may_commit.set()
        holder.result()


def is_anyone_waiting():
    with connection.cursor() as cursor:
        cursor.execute("SELECT EXISTS (SELECT FROM pg_locks WHERE NOT granted)")
        return cursor.fetchone()[0]


def race(first, second):
    """Commits `first` only once `second` has ended or waits for a lock. Returns its result."""
    with ThreadPoolExecutor(1) as pool:
        with uncommitted(first):
            later = pool.submit(on_own_connection, second)
            while not (later.done() or is_anyone_waiting()):
                time.sleep(0.01)
        return later.result()


@pytest.fixture
def orders(pages):
    return SampleEvents(pages)


@pytest.fixture
def tenant(pages):
    return Actor(pages.users["tenant"])


@pytest.fixture
def pager(pages, receiver):
    return webhook(receiver.url, uid="pager")


@pytest.fixture
def delivery(orders, pager):
    """A delivery to the webhook that is due."""
    orders.fail_backup()
    fanout.process_new_events()
    return pager.deliveries.get()


def stored_service(version, phase="Ready", namespace=SHOP):
    manifest = catalog.stored(manifests.service("orders"), phase=phase)
    manifest["metadata"] |= {
        "namespace": namespace,
        "uid": namespace,
        "resourceVersion": str(version),
    }
    return manifest


def put(*stored):
    store.upsert(Service, list(stored))


def test_unrelated_writes_do_not_wait_for_each_other(pages, tenant, pager):
    def write_elsewhere():
        put(stored_service(1, namespace="globex-web"))
        personal.set_preferences(Actor(pages.users["outsider"]), {})

    with uncommitted(write_elsewhere):
        put(stored_service(1))
        personal.set_preferences(tenant, {})
        webhooks.set_paused(tenant, SHOP, "pager", paused=True)
        assert Service.objects.get().namespace == SHOP
    assert Service.objects.count() == 2


def test_an_older_version_of_a_new_object_does_not_replace_a_newer():
    store.upsert(Service, [catalog.stored(manifests.service("first-in-its-namespace"))])
    race(partial(put, stored_service(10)), partial(put, stored_service(9, "Pending")))
    assert Service.objects.get(name="orders").phase == "Ready"


@pytest.mark.parametrize("step", [1, -1], ids=["stored first", "removed first"])
def test_an_object_that_is_removed_while_it_is_stored_stays_gone(step):
    manifest = stored_service(1)
    race(*[partial(put, manifest), partial(TableSink(Service).remove, manifest)][::step])
    assert not Service.objects.exists()


def test_batches_in_opposite_orders_do_not_deadlock():
    def write(step):
        for version in range(1, 16):
            put(*[stored_service(2 * version + (step > 0), namespace=n) for n in "abcdef"[::step]])

    run_concurrently(partial(write, 1), partial(write, -1))
    assert list(Service.objects.values_list("resource_version", flat=True)) == [31] * 6


def test_an_event_that_commits_after_a_higher_id_is_not_skipped(pages, orders):
    request = orders.ask()
    with uncommitted(partial(orders.comment, request, "provider", "Late.")):
        orders.comment(request, "provider", "Early.")
        fanout.process_new_events()
    fanout.process_new_events()
    notices = Notice.objects.filter(recipient=pages.users["tenant"]).order_by("id")
    assert [notice.notification.quote for notice in notices] == ["Late.", "Early."]


def test_an_id_that_is_rolled_back_holds_up_nothing(orders, pager):
    with transaction.atomic():
        AuditEvent.objects.create(action="rolled back")
        transaction.set_rollback(True)
    orders.fail_backup()
    fanout.process_new_events()
    assert pager.deliveries.count() == 1


def test_two_workers_process_an_event_once(orders, pager, caplog):
    fanout.process_new_events()
    orders.fail_backup()
    race(fanout.process_new_events, partial(fanout._process_batch, 2**62))
    assert (pager.deliveries.count(), caplog.messages) == (1, [])


def test_a_webhook_is_deleted_with_the_delivery_that_is_being_added(orders, tenant, pager):
    orders.fail_backup()
    race(fanout.process_new_events, partial(webhooks.delete, tenant, SHOP, "pager"))
    assert not Webhook.objects.exists()


def test_the_fan_out_passes_over_a_webhook_that_is_being_deleted(orders, tenant, pager):
    orders.fail_backup()
    race(Webhook.objects.all().delete, fanout.process_new_events)
    assert Notice.objects.filter(recipient=tenant.user).count() == 1


def test_the_fan_out_passes_over_a_project_that_is_being_deleted(pages, orders, tenant):
    orders.ask()
    race(tenant.user.memberships.get().project.delete, fanout.process_new_events)
    assert Notice.objects.get(recipient=pages.users["provider"]).notification.project is None


def test_a_delivery_is_sent_once(delivery, receiver):
    serve = partial(outbox.process_lane, delivery.webhook_id)
    race(serve, serve)
    assert len(receiver.calls) == 1


def test_no_more_webhooks_are_called_at_once_than_the_limit(orders, receiver, monkeypatch):
    monkeypatch.setattr(outbox, "MAX_CONCURRENT_WEBHOOKS", 1)
    claims = [partial(outbox._claim_next_delivery, webhook(receiver.url).id) for _ in range(2)]
    orders.fail_backup()
    fanout.process_new_events()
    race(*claims)
    assert Delivery.objects.filter(state="sending").count() == 1


def test_a_success_after_the_lease_is_not_sent_again(delivery, receiver):
    this = Delivery.objects.filter(id=delivery.id)
    this.update(state="sending", attempts=1)
    succeed = partial(this.update, state="delivered", next_attempt_at=None)
    race(succeed, partial(outbox.process_lane, delivery.webhook_id))
    assert receiver.calls == []


def test_a_retry_does_not_undo_a_claim(delivery):
    this, later = Delivery.objects.filter(id=delivery.id), timezone.now() + timedelta(hours=1)
    this.update(next_attempt_at=later)
    retry = transaction.atomic(partial(deliveries.retry_now, this, delivery.uid, 0))
    assert race(partial(this.update, state="sending", attempts=1), retry)["repeated"]
    assert this.get().state == "sending"


def test_an_edit_does_not_undo_an_automatic_pause(tenant, pager):
    renamed = webhooks.WebhookInput("Renamed", "", "standard", [])
    race(
        partial(pager.update_if_url_unchanged, paused=True),
        partial(webhooks.edit, tenant, SHOP, "pager", renamed),
    )
    assert Webhook.objects.values_list("name", "paused").get() == ("Renamed", True)


def test_encrypting_again_does_not_undo_a_new_secret(tenant, pager):
    race(
        partial(webhooks.rotate_secret, tenant, SHOP, "pager", "key"),
        partial(call_command, "seal_secrets", stdout=StringIO()),
    )
    assert Webhook.objects.get().secret != pager.secret


def test_the_limit_of_webhooks_holds(tenant, receiver, monkeypatch):
    monkeypatch.setattr(webhooks, "MAX_WEBHOOKS", 2)

    def create(key):
        with suppress(RefusedError):
            wanted = webhooks.WebhookInput("Pager", receiver.url, "standard", [])
            webhooks.create(tenant, SHOP, wanted, key)

    run_concurrently(*(partial(create, key) for key in "aabcdefg"))
    assert Webhook.objects.count() == 2


def test_the_limit_of_manual_calls_holds(tenant, pager, monkeypatch):
    monkeypatch.setattr(webhooks, "MAX_MANUAL_CALLS_PER_MINUTE", 2)

    def send(key):
        with suppress(RefusedError):
            webhooks.send_test(tenant, SHOP, "pager", key)

    run_concurrently(*(partial(send, key) for key in "abcdefgh"))
    assert pager.deliveries.count() == 2


def test_the_limit_of_notes_holds(pages, orders, monkeypatch):
    monkeypatch.setattr(StaffNote, "MAX_PER_THREAD", 2)
    service = Service.objects.get()

    def add(key):
        with suppress(RefusedError):
            add_note(Actor(pages.users["support"]), service, "Seen.", key)

    run_concurrently(*(partial(add, key) for key in "aabcdefg"))
    assert StaffNote.objects.count() == 2


def test_the_later_of_two_preferences_wins(tenant):
    def choose(mail):
        personal.set_preferences(tenant, {Topic.FAILED: Preference(bell=True, mail=mail)})

    race(partial(choose, True), partial(choose, False))
    assert NotificationPreference.objects.get().mail is False


def test_marking_all_read_does_not_wait_for_the_fan_out(orders, tenant):
    orders.fail_backup()
    orders.set_phase()
    fanout.process_new_events()
    theirs = Notice.objects.filter(recipient=tenant.user)
    first, second = theirs.order_by("id")
    with uncommitted(partial(theirs.filter(id=first.id).update, read=True)):
        personal.mark_all_read(tenant, second.id)
    assert [notice.read for notice in theirs.all()] == [True, True]


def test_signing_up_twice_leaves_one_invitation(settings):
    settings.OPEN_SIGN_UP = True
    origin = AuditOrigin("new@demo.example", AuditEvent.Source.CONSOLE)
    run_concurrently(*[partial(invitations.sign_up, origin)] * 6)
    assert Invitation.objects.count() == 1


def test_only_one_request_can_use_a_second_factor_code():
    """allauth marks a code as used with `cache.add`."""
    use = partial(cache.add, manifests.unique("code"), "used")
    assert race(use, use) is False
