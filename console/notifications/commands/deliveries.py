"""Retries a delivery on request."""

from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from chandlery.contract.errors import refusal
from chandlery.contract.meta import Json
from chandlery.contract.reasons import Reason
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.policy import Action, authorize
from chandlery.core.audit.record import audit_action
from console.notifications.models import Delivery


def retry_mail(actor: Actor, delivery_uid: UUID, attempts_seen: int) -> None:
    authorize(actor, Action.ADMINISTER)
    with audit_action(actor.origin, "mail.retry") as entry, transaction.atomic():
        entry.detail = retry_now(Delivery.objects.filter(webhook=None), delivery_uid, attempts_seen)


def retry_now(deliveries: QuerySet[Delivery], uid: UUID, attempts_seen: int) -> Json:
    """Makes the delivery due, within the caller's transaction, and returns what to audit.

    It does nothing if there has been an attempt since the page was rendered.
    """
    delivery = deliveries.select_for_update(no_key=True).filter(uid=uid).first()
    if delivery is None:
        raise refusal(Reason.INVALID_INPUT, "That delivery is no longer kept.")
    if delivery.attempts != attempts_seen or not delivery.can_retry:
        return {"delivery": delivery.message_id, "repeated": True}
    delivery.state, delivery.next_attempt_at = Delivery.State.WAITING, timezone.now()
    delivery.save()
    return {"delivery": delivery.message_id}
