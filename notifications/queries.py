from django.db.models import QuerySet

from accounts.models import User
from notifications.models import Notice


def notices_of(user: User) -> QuerySet[Notice]:
    """Newest first. News of a project goes with the role in it."""
    theirs = Notice.objects.filter(recipient=user).order_by("-id")
    return theirs if user.staff_role else theirs.filter(news__project__memberships__user=user)


def unread_count(user: User) -> int:
    return notices_of(user).filter(read=False).count()
