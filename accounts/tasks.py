from celery import shared_task

from accounts import letters


@shared_task
def send_letters() -> None:
    letters.send_due()
