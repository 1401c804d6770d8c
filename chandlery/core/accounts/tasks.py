from celery import shared_task

from chandlery.core.accounts import letters


@shared_task
def send_letters() -> None:
    letters.send_due_emails()
