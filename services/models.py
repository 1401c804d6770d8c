from django.db import models
from django.utils import timezone

from chandlery.core.accounts.models import User


class BaseComment(models.Model):
    """Text that a person has written about an object."""

    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now, db_column="at")
    text = models.TextField()
    request_key = models.CharField(max_length=64, unique=True)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"{self.author} at {self.created_at}"


class Comment(BaseComment):
    """A comment on an operation, which its project and the providers read."""

    operation_uid = models.CharField(max_length=64, db_index=True)

    class Meta:
        ordering = ("id",)
