from accounts.models import User
from notifications.models import Delivery


def unread_count(user: User) -> int:
    return Delivery.objects.filter(recipient=user, sent_at=None).count()
