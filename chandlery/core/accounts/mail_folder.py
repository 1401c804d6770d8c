"""Writes email to a folder while no mail server is configured."""

from pathlib import Path
from uuid import uuid4

from django.core.mail.backends import filebased
from django.utils import timezone


class EmailBackend(filebased.EmailBackend):
    """Writes one file per message. Django's own file names collide within a second."""

    file_path: str

    def _get_filename(self) -> Path:
        return Path(self.file_path) / f"{timezone.now():%Y%m%d-%H%M%S}-{uuid4().hex[:12]}.log"
