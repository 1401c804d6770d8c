"""Lists and counts a user's in-app notifications."""

from django.db.models import Q, QuerySet

from chandlery.core.accounts.models import User
from console.notifications.models import Notice
from console.notifications.topics import Topic


def list_notices(user: User) -> QuerySet[Notice]:
    """Returns the user's notices, newest first, without those of projects they have left."""
    notices = Notice.objects.filter(recipient=user).order_by("-id")
    if user.staff_role:
        return notices
    personal = Q(notification__project=None, notification__topic=Topic.CREDENTIALS)
    in_projects = Q(notification__project__in=user.memberships.values("project"))
    return notices.filter(personal | in_projects)


def unread_count(user: User) -> int:
    return list_notices(user).filter(read=False).count()
