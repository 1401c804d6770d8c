from django.db.models import Q, QuerySet

from chandlery.core.accounts.models import User
from console.notifications.models import Notice
from console.notifications.topics import Topic


def list_notices(user: User) -> QuerySet[Notice]:
    """Newest first. News of a project goes with the role in it."""
    theirs = Notice.objects.filter(recipient=user).order_by("-id")
    if user.staff_role:
        return theirs
    personal = Q(news__project=None, news__topic=Topic.CREDENTIALS)
    return theirs.filter(personal | Q(news__project__in=user.memberships.values("project")))


def unread_count(user: User) -> int:
    return list_notices(user).filter(read=False).count()
