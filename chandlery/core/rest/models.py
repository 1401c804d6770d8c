from django.db import models


class IdempotencyRecord(models.Model):
    """The first request under an `Idempotency-Key`, and in time its answer."""

    # Digests: of the token with its key, and of what was asked.
    key = models.CharField(max_length=64, primary_key=True)
    fingerprint = models.CharField(max_length=64)
    claimed_at = models.DateTimeField(db_index=True)
    status = models.PositiveSmallIntegerField(null=True)
    headers = models.JSONField(default=dict)
    body = models.TextField(blank=True)

    class Meta:
        db_table = "rest_receipt"

    def __str__(self) -> str:
        return self.key
