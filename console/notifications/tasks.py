"""Defines the Celery tasks. All state is in SQL, so losing or repeating a task is harmless."""

from celery import shared_task
from django.utils import timezone

from console.notifications import approval_expiry, credential_expiry, fanout, outbox


@shared_task
def dispatch() -> None:
    fanout.process_new_events()
    for lane in outbox.list_ready_lanes():
        process_lane.apply_async((lane,), expires=30)


@shared_task
def process_lane(lane: outbox.Lane) -> None:
    outbox.process_lane(lane)


@shared_task
def record_expiry_warnings() -> None:
    approval_expiry.record_warnings(timezone.now())
    credential_expiry.record_warnings(timezone.now())


@shared_task
def delete_old_notifications() -> None:
    fanout.delete_old_notifications()
