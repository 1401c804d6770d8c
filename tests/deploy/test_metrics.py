from datetime import timedelta

import pytest
from django.utils import timezone

from chandlery.controller.workqueue import WorkQueue
from chandlery.core.accounts.models import QueuedEmail
from chandlery.core.mirror.models import WatchStatus
from console.metrics import InstallationCollector

HOUR = 3600


def gauges():
    return {metric.name: metric.samples[0].value for metric in InstallationCollector().collect()}


def test_a_mirror_and_a_worker_that_never_ran_are_infinitely_late(transactional_db):
    values = gauges()
    assert values["chandlery_mirror_lag_seconds"] == float("inf")
    assert values["chandlery_worker_silence_seconds"] == float("inf")
    assert values["chandlery_delivery_queue_age_seconds"] == 0


@pytest.mark.django_db(transaction=True)
def test_ages_are_those_of_the_oldest(pages):
    now = timezone.now()
    WatchStatus.objects.filter(kind="ManagedService").update(synced_at=now - timedelta(hours=2))
    for who, hours in (("tenant", 3), ("viewer", 1)):
        QueuedEmail.objects.create(
            password_reset_user=pages.users[who], due_at=now - timedelta(hours=hours)
        )
    values = gauges()
    assert values["chandlery_mirror_lag_seconds"] // HOUR == 2
    assert values["chandlery_delivery_queue_age_seconds"] // HOUR == 3


def test_only_work_that_is_due_and_not_taken_has_an_age():
    queue = WorkQueue()
    queue.add("later", HOUR)
    assert queue.oldest_due_age() == 0
    queue.add("overdue", -HOUR)
    assert queue.oldest_due_age() // HOUR == 1
    queue.get()
    assert queue.oldest_due_age() == 0
