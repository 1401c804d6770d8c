"""Runs the development server together with the mirror."""

import threading
from typing import Any

from django.core.management.commands import runserver

from chandlery.core.mirror import sync


# Django's plain server, not staticfiles': whitenoise serves the files, as it does in production.
class Command(runserver.Command):
    help = "Starts the development server, and the mirror too unless a stack runs one."

    def get_handler(self, *args: Any, **options: Any) -> Any:
        threading.Thread(target=sync.run, args=(threading.Event(),), daemon=True).start()
        return super().get_handler(*args, **options)
