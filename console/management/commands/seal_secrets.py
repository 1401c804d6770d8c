import sys
from typing import Any

from allauth.mfa.models import Authenticator
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import transaction

from accounts.sealing import is_sealed, sealed, unsealed
from contract.quantities import show_count
from notifications.models import Webhook


class Command(BaseCommand):
    help = "Encrypts every second factor and webhook secret under the present secret key."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--old-key", action="store_true", help="Read the previous key from standard input."
        )

    def handle(self, *_: Any, old_key: bool, **__: Any) -> None:
        old = sys.stdin.readline().strip() if old_key else None
        found: list[str] = []

        def renewed(stored: str) -> str:
            found.append(plain := unsealed(unsealed(stored), old))
            return sealed(plain)

        with transaction.atomic():
            for factor in Authenticator.objects.all():
                for key in factor.data.keys() & {"secret", "seed"}:
                    factor.data[key] = renewed(factor.data[key])
                factor.save(update_fields=["data"])
            for hook in Webhook.objects.all():
                hook.secret, hook.previous_secret = map(
                    renewed, (hook.secret, hook.previous_secret)
                )
                hook.save(update_fields=["secret", "previous_secret"])
        unread = sum(map(is_sealed, found))
        self.stdout.write(f"Encrypted {show_count(sum(map(bool, found)) - unread, 'secret')}.")
        if unread:
            raise CommandError(
                f"Left {show_count(unread, 'secret')} under another key. Give that with --old-key."
            )
