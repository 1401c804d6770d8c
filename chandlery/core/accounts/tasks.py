"""Defines the Celery task that sends queued email."""

from celery import shared_task

from chandlery.core.accounts import emails


@shared_task
def send_queued_emails() -> None:
    emails.send_due_emails()
