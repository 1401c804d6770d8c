"""The model for staff notes."""

from django.db import models

from services.models import BaseComment


class StaffNote(BaseComment):
    """What staff tell one another about a service. No tenant ever sees it."""

    SUBJECT_FIELD = "service_uid"
    MAX_PER_THREAD = 200
    LIMIT_MESSAGE = "A service holds at most {} notes."

    service_uid = models.CharField(max_length=64, db_index=True)

    class Meta:
        db_table = "desk_note"
        ordering = ("-id",)
