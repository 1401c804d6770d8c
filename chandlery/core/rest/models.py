"""The model that stores idempotency keys."""

from django.db import models


class IdempotencyRecord(models.Model):
    """The first request with an `Idempotency-Key`, and its response once there is one."""

    # `key` is a digest of the token and the header; `fingerprint` is a digest of the request.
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
