from django.db import models

from accounts.models import User
from audit.models import Event


class Delivery(models.Model):
    """One event for one person. It is in SQL, so a lost broker loses no mail and repeats none."""

    event = models.ForeignKey(Event, models.PROTECT, related_name="deliveries")
    recipient = models.ForeignKey(User, models.CASCADE)
    sent_at = models.DateTimeField(null=True, db_index=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    next_attempt_at = models.DateTimeField()
    last_error = models.TextField(blank=True)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["event", "recipient"], name="told_once"),)

    def __str__(self) -> str:
        return f"{self.event} to {self.recipient}"
