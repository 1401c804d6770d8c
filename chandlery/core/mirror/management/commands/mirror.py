"""Runs the mirror, or syncs it once."""

import threading
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from chandlery.contract.errors import ChandleryError
from chandlery.core.mirror import sync


class Command(BaseCommand):
    help = "Keeps the console's tables in sync with the cluster."
    requires_system_checks = ()

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--once", action="store_true", help="catch up, then exit")

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            if options["once"]:
                sync.refresh()
            else:
                sync.run(threading.Event())
        except ChandleryError as error:
            raise CommandError(error) from error
