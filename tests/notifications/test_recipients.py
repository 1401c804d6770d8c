from collections import defaultdict
from datetime import timedelta

import pytest
from django.core import mail
from django.utils import timezone

from chandlery.core.accounts.models import Membership, User
from chandlery.core.audit.models import AuditEvent
from chandlery.core.mirror.models import Operation
from console.notifications import approval_expiry, fanout
from console.notifications.models import Delivery, Notice, NotificationEvent
from console.notifications.queries import unread_count
from tests.helpers import catalog, manifests
from tests.notifications.sample_events import run_worker

PROVIDERS, OPERATORS = {"provider", "provider2"}, {"tenant", "developer"}


def mailed():
    """Runs the worker, and maps each subject mailed since the last call to its recipients."""
    run_worker()
    by_subject = defaultdict(set)
    for message in mail.outbox:
        [who] = [address.partition("@")[0] for address in message.recipients()]
        assert who not in by_subject[message.subject]
        by_subject[message.subject].add(who)
    mail.outbox.clear()
    return by_subject


def notified(topic):
    notices = Notice.objects.filter(notification__topic=topic)
    return sorted(notice.recipient.email.partition("@")[0] for notice in notices)


def test_each_stage_of_a_request_notifies_the_right_people(orders):
    request = orders.ask()
    assert mailed() == {"Approval needed: Scale of acme-shop/orders": PROVIDERS}
    assert unread_count(orders.pages.users["provider2"]) == 1
    request = orders.decide(request)
    assert mailed() == {"Approved: Scale of acme-shop/orders": {"tenant"}}
    assert unread_count(orders.pages.users["provider2"]) == 0
    orders.end(request)
    assert mailed() == {"Finished: Scale of acme-shop/orders": {"tenant"}}
    assert unread_count(orders.pages.users["tenant"]) == 2


def test_a_rebuilt_mirror_sends_nothing_again(orders):
    waiting, ended = orders.ask(), orders.end(orders.decide(orders.ask()))
    run_worker()
    assert len(mail.outbox) == 6
    Operation.objects.all().delete()
    orders.pages.put(waiting, ended)
    run_worker()
    assert len(mail.outbox) == 6


def test_a_provider_hears_that_the_tenant_withdrew_their_request(orders):
    request = orders.ask("provider")
    mailed()
    by = orders.pages.users["tenant"].subject
    request["metadata"]["annotations"] |= {manifests.CANCEL: "true", manifests.CANCELLED_BY: by}
    orders.end(request, "Cancelled", "Cancelled")
    assert mailed() == {"Withdrawn: Scale of acme-shop/orders": {"provider", "developer"}}


def test_whoever_used_kubectl_is_named_and_answered(orders):
    request = orders.decide(orders.ask(None), None)
    for who, action in (("developer", "operation.create"), ("provider2", "operation.decide")):
        actor, uid = orders.pages.users[who].subject, request["metadata"]["uid"]
        AuditEvent.objects.create(actor=actor, source="kubectl", action=action, uid=uid)
    assert mailed()["Approved: Scale of acme-shop/orders"] == {"developer"}
    assert NotificationEvent.objects.get(topic="decided").text.startswith("Demo provider2 approved")


def test_one_rejection_makes_one_message(orders):
    request = orders.ask()
    mailed()
    request = orders.decide(request, verdict=manifests.REJECTED, note="Not during the sale.")
    orders.end(request, "Rejected", "ApprovalDenied")
    run_worker()
    [message] = mail.outbox
    assert "Demo provider rejected “Scale to 4 members”.\n\n> Not during the sale." in message.body


@pytest.mark.parametrize(
    ("phase", "reason", "lead", "recipients"),
    [
        ("Rejected", "ApprovalExpired", "Expired", {"tenant"}),
        ("Rejected", "ClusterNotHealthy", "Could not start", OPERATORS | PROVIDERS),
        ("Rejected", "PlanLimitExceeded", "Could not start", {"tenant"}),
        ("Failed", "DeadlineExceeded", "Failed", OPERATORS | PROVIDERS),
    ],
)
def test_an_unsuccessful_request_notifies_those_concerned(orders, phase, reason, lead, recipients):
    request = orders.ask()
    mailed()
    orders.end(request, phase, reason)
    assert mailed() == {f"{lead}: Scale of acme-shop/orders": recipients}


def test_a_provider_s_request_goes_to_the_other_provider_and_its_end_to_the_project(orders):
    request = orders.ask("provider")
    assert list(mailed().values()) == [{"provider2"}]
    orders.decide(request, "provider2")
    assert list(mailed().values()) == [OPERATORS | {"provider"}]


def test_what_was_asked_and_decided_with_kubectl_goes_to_the_project_s_operators(orders):
    request = orders.ask(None)
    run_worker()
    assert "A project member asks" in mail.outbox[0].body
    mailed()
    orders.decide(request, None)
    run_worker()
    assert "A provider approved" in mail.outbox[0].body
    assert list(mailed().values()) == [OPERATORS]


def test_a_comment_goes_to_the_other_side_of_the_thread(orders):
    request = orders.ask()
    mailed()
    for author, recipients in [
        ("provider", {"tenant"}),
        ("developer", PROVIDERS | {"tenant"}),
        ("provider2", OPERATORS | {"provider"}),
        ("tenant", PROVIDERS | {"developer"}),
    ]:
        orders.comment(request, author, "Is one more enough?")
        assert mailed() == {"New comment: Scale of acme-shop/orders": recipients}


@pytest.mark.parametrize("phase", ["Degraded", "Failed", "Frozen"])
def test_an_unhealthy_service_notifies_the_project_and_mails_those_who_can_act(orders, phase):
    orders.set_phase(phase)
    assert mailed() == {f"Service {phase.lower()}: acme-shop/orders": OPERATORS | PROVIDERS}
    assert notified("degraded") == sorted(set(orders.pages.users) - {"outsider"})


def test_a_flapping_service_is_reported_once_in_15_minutes(orders):
    for minutes, messages in [(40, 1), (35, 0), (20, 1)]:
        orders.set_phase("Degraded", minutes=minutes)
        orders.set_phase("Ready", "Ready", minutes=minutes - 1)
        assert len(mailed()) == messages


def test_whoever_was_told_that_a_storage_block_ended_is_told_of_the_next(orders):
    def subjects_after(reason):
        AuditEvent.objects.create(
            action=f"service.event.{reason}",
            namespace=orders.service.namespace,
            name=orders.service.name,
            uid=orders.service.uid,
            service_uid=orders.service.uid,
            detail={"service": orders.service.name, "message": "It has run out of storage."},
        )
        return [subject.partition(":")[0] for subject in mailed()]

    told = [subjects_after(reason) for reason in ("WritesBlocked", "WritesAllowed") * 3]
    blocked, allowed = ["Writes are blocked"], ["Writes are allowed again"]
    assert told == [blocked, allowed, blocked, [], [], []]


def test_a_failed_backup_is_told_once_though_it_also_degrades_the_service(orders):
    orders.fail_backup()
    orders.set_phase("Degraded", "BackupFailed")
    assert mailed() == {"Backup failed: acme-shop/orders": OPERATORS | PROVIDERS}
    assert (len(notified("backup-failed")), notified("degraded")) == (7, [])


def test_a_request_is_warned_of_once_in_its_last_day(orders):
    for hours in (143, 169):
        orders.ask(hours_ago=hours)
    orders.decide(orders.ask(hours_ago=145))
    late = orders.ask(hours_ago=145)
    run_worker()
    mail.outbox.clear()
    for _ in range(2):
        approval_expiry.record_warnings(timezone.now())
    assert AuditEvent.objects.get(action="operation.expiring").uid == late["metadata"]["uid"]
    assert mailed() == {"About to expire: Scale of acme-shop/orders": PROVIDERS | {"tenant"}}


def test_old_events_notify_nobody_but_waiting_requests_do(orders):
    old = manifests.scale(orders.service.manifest(), 4, {manifests.APPROVED: "true"})
    then = (timezone.now() - timedelta(days=30)).isoformat()
    orders.pages.put(catalog.stored(old, phase="Succeeded", phaseSince=then, completedAt=then))
    orders.set_phase("Degraded", days=30)
    orders.ask(hours_ago=100)
    assert mailed() == {"Approval needed: Scale of acme-shop/orders": PROVIDERS}


def test_late_mail_does_not_ask_for_a_decision_already_made(orders):
    orders.decide(orders.ask(hours_ago=1))
    assert list(mailed()) == ["Approved: Scale of acme-shop/orders"]


def test_nothing_more_reaches_someone_who_has_lost_their_role(orders):
    users = orders.pages.users
    orders.set_phase("Failed")
    fanout.process_new_events()
    assert unread_count(users["developer"]) == 1
    Membership.objects.filter(user=users["developer"]).delete()
    User.objects.filter(id=users["provider"].id).update(is_active=False)
    User.objects.filter(id=users["provider2"].id).update(staff_role="")
    assert list(mailed().values()) == [{"tenant"}]
    assert Delivery.objects.filter(state="dropped").count() == 3
    assert unread_count(users["developer"]) == 0


def test_a_malformed_or_refused_event_holds_nothing_up(orders, caplog):
    AuditEvent.objects.create(action="operation.comment")
    AuditEvent.objects.create(action="operation.comment", outcome="refused")
    AuditEvent.objects.bulk_create(AuditEvent(action="access.view") for _ in range(60))
    orders.ask()
    assert list(mailed().values()) == [PROVIDERS]
    assert caplog.text.count("which is malformed") == 1


def test_notifications_are_deleted_after_ninety_days(orders):
    orders.set_phase("Failed")
    orders.ask()
    run_worker()
    NotificationEvent.objects.filter(topic="degraded").update(
        at=timezone.now() - timedelta(days=91)
    )
    fanout.delete_old_notifications()
    assert {row.notification.topic for row in (*Notice.objects.all(), *Delivery.objects.all())} == {
        "waiting"
    }
