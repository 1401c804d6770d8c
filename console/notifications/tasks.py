"""Tasks only prompt the worker to look at SQL. Losing one, or running it twice, changes nothing."""

from celery import shared_task
from django.utils import timezone

from console.notifications import approval_expiry, credential_expiry, fanout, outbox


@shared_task
def dispatch() -> None:
    fanout.process_new_events()
    for lane in outbox.list_ready_lanes():
        serve.apply_async((lane,), expires=30)


@shared_task
def serve(lane: outbox.Lane) -> None:
    outbox.process_lane(lane)


@shared_task
def warn_of_expiry() -> None:
    approval_expiry.record_warnings(timezone.now())
    credential_expiry.record_warnings(timezone.now())


@shared_task
def forget_old_news() -> None:
    fanout.delete_old_notifications()
