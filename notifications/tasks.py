from celery import shared_task

from notifications import mail


@shared_task
def dispatch() -> None:
    mail.address_new_events()
    for delivery_id in mail.due():
        deliver.delay(delivery_id)


@shared_task
def deliver(delivery_id: int) -> None:
    mail.send(delivery_id)
