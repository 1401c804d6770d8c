from django.db import models
from django.utils import timezone

from chandlery.core.accounts.models import User


class Comment(models.Model):
    """Said about an operation, between its project and the providers."""

    operation_uid = models.CharField(max_length=64, db_index=True)
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)
    text = models.TextField()
    request_key = models.CharField(max_length=64, unique=True)

    class Meta:
        ordering = ("id",)

    def __str__(self) -> str:
        return f"{self.author} on {self.operation_uid}"
