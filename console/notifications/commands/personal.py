"""Marks a user's notifications as read, and saves their preferences."""

from collections.abc import Mapping

from django.db import transaction
from django.shortcuts import get_object_or_404

from chandlery.contract.meta import Json
from chandlery.core.accounts.actor import Actor
from chandlery.core.accounts.models import User
from chandlery.core.audit.record import audit_action
from console.notifications.audience import get_preferences
from console.notifications.models import Notice, NotificationEvent, NotificationPreference
from console.notifications.queries import list_notices
from console.notifications.topics import Preference, Topic


def mark_read(actor: Actor, notice_id: int) -> NotificationEvent:
    notices = list_notices(actor.user).select_related("notification")
    notice = get_object_or_404(notices, id=notice_id)
    notice.read = True
    notice.save(update_fields=["read"])
    return notice.notification


@transaction.atomic
def mark_all_read(actor: Actor, newest_seen: int) -> None:
    """Marks notices as read, except those that arrived after the page was rendered."""
    unread = list_notices(actor.user).filter(read=False, id__lte=newest_seen)
    # A locked notice is being marked read or deleted. Waiting for it could deadlock.
    unlocked = Notice.objects.filter(id__in=unread).select_for_update(skip_locked=True)
    Notice.objects.filter(id__in=unlocked).update(read=True)


def set_preferences(actor: Actor, preferences: Mapping[Topic, Preference]) -> None:
    """Replaces the user's preferences. A topic that is left out returns to its default."""
    user = actor.user
    with audit_action(actor.origin, "notifications.choose", name=user.email) as entry:
        before = _audit_fields(get_preferences(user))
        with transaction.atomic():
            User.objects.select_for_update(no_key=True).get(pk=user.pk)
            NotificationPreference.objects.filter(user=user).delete()
            NotificationPreference.objects.bulk_create(
                NotificationPreference(user=user, topic=topic, bell=choice.bell, mail=choice.mail)
                for topic, choice in preferences.items()
            )
        entry.record_change(before, _audit_fields(get_preferences(user)))


def _audit_fields(preferences: Mapping[Topic, Preference]) -> Json:
    return {
        "bell": [topic for topic, preference in preferences.items() if preference.bell],
        "mail": [topic for topic, preference in preferences.items() if preference.mail],
    }
