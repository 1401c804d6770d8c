"""What people do to their own notifications."""

from collections.abc import Mapping

from django.db import transaction
from django.shortcuts import get_object_or_404

from chandlery.contract.meta import Json
from chandlery.core.accounts.actor import Actor
from chandlery.core.audit.record import audited
from console.notifications.audience import wishes_of
from console.notifications.models import Choice, News
from console.notifications.queries import notices_of
from console.notifications.topics import Topic, Wish


def read(actor: Actor, notice_id: int) -> News:
    notice = get_object_or_404(notices_of(actor.user).select_related("news"), id=notice_id)
    notice.read = True
    notice.save(update_fields=["read"])
    return notice.news


def read_all(actor: Actor, newest_seen: int) -> None:
    """What has arrived since the page was drawn stays unread."""
    notices_of(actor.user).filter(read=False, id__lte=newest_seen).update(read=True)


def choose(actor: Actor, wishes: Mapping[Topic, Wish]) -> None:
    """A topic that is left out returns to its default."""
    user = actor.user
    with audited(actor.origin, "notifications.choose", name=user.email) as entry:
        before = _summary(wishes_of(user))
        with transaction.atomic():
            Choice.objects.filter(user=user).delete()
            Choice.objects.bulk_create(
                Choice(user=user, topic=topic, bell=wish.bell, mail=wish.mail)
                for topic, wish in wishes.items()
            )
        entry.record_change(before, _summary(wishes_of(user)))


def _summary(wishes: Mapping[Topic, Wish]) -> Json:
    return {
        "bell": [topic for topic, wish in wishes.items() if wish.bell],
        "mail": [topic for topic, wish in wishes.items() if wish.mail],
    }
