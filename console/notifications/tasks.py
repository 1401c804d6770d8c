"""Tasks only prompt the worker to look at SQL. Losing one, or running it twice, changes nothing."""

from celery import shared_task
from django.utils import timezone

from console.notifications import credentials, expiry, intake, outbox


@shared_task
def dispatch() -> None:
    intake.catch_up()
    for lane in outbox.lanes_to_serve():
        serve.apply_async((lane,), expires=30)


@shared_task
def serve(lane: outbox.Lane) -> None:
    outbox.serve(lane)


@shared_task
def warn_of_expiry() -> None:
    expiry.warn(timezone.now())
    credentials.warn(timezone.now())


@shared_task
def forget_old_news() -> None:
    intake.forget_old_news()
