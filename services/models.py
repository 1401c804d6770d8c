"""Comments on operations. Services themselves live in Kubernetes and the mirror."""

from typing import ClassVar, Self

from django.db import models
from django.utils import timezone

from chandlery.core.accounts.models import User


class BaseComment(models.Model):
    """Text that a person has written about an object."""

    # The field that holds that object's UID.
    SUBJECT_FIELD: ClassVar[str]
    MAX_PER_THREAD: ClassVar[int]
    LIMIT_MESSAGE: ClassVar[str]

    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now, db_column="at")
    text = models.TextField()
    request_key = models.CharField(max_length=64, unique=True)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"{self.author} at {self.created_at}"

    def get_thread(self) -> models.QuerySet[Self]:
        """Returns all that has been written about the same object."""
        subject = {self.SUBJECT_FIELD: getattr(self, self.SUBJECT_FIELD)}
        return type(self)._default_manager.filter(**subject)


class Comment(BaseComment):
    """A comment on an operation, which its project and the providers read."""

    SUBJECT_FIELD = "operation_uid"
    MAX_PER_THREAD = 100
    LIMIT_MESSAGE = "A request holds at most {} comments."

    operation_uid = models.CharField(max_length=64, db_index=True)

    class Meta:
        ordering = ("id",)
