"""Prints the link that creates the first provider."""

from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError
from django.urls import reverse

from chandlery.core.accounts.commands.setup import new_setup_token


class Command(BaseCommand):
    help = "Prints the one-time link that creates the first provider. It replaces any earlier one."

    def handle(self, *args: Any, **options: Any) -> None:
        token = new_setup_token()
        if token is None:
            raise CommandError("There is a provider already. To let one in, use recover_provider.")
        self.stdout.write(settings.CONSOLE_URL + reverse("setup", args=[token]))
