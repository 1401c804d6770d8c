"""Checks the mail server and the queue, for `chandlery doctor`."""

import json
from typing import Any

from django.conf import settings
from django.core.mail import get_connection
from django.core.management.base import BaseCommand

from chandlery.core.accounts.mail_server import get_mail_folder
from console.notifications.health import mail_health


class Command(BaseCommand):
    help = "Signs in to the mail server, sending nothing. Prints the state of mail as JSON."
    requires_system_checks = ()

    def handle(self, *_: Any, **__: Any) -> None:
        state, summary = _check()
        self.stdout.write(json.dumps({"state": state, "summary": summary}))


def _check() -> tuple[str, str]:
    if get_mail_folder():
        health = mail_health()
        return health.state, health.summary
    server = f"{settings.EMAIL_HOST}:{settings.EMAIL_PORT}"
    try:
        with get_connection():
            pass
    except (OSError, ValueError) as error:
        return "bad", f"Cannot use the mail server {server}: {error}. Check CHANDLERY_EMAIL_URL."
    health = mail_health()
    return health.state, f"The mail server {server} answers. {health.summary}"
