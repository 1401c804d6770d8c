"""Where mail goes while no server is set."""

from pathlib import Path
from uuid import uuid4

from django.core.mail.backends import filebased
from django.utils import timezone


class EmailBackend(filebased.EmailBackend):
    """A file for each message. Django's own names run together within one second."""

    file_path: str

    def _get_filename(self) -> Path:
        return Path(self.file_path) / f"{timezone.now():%Y%m%d-%H%M%S}-{uuid4().hex[:12]}.log"
