import sys
from typing import Any

from allauth.mfa.models import Authenticator
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import transaction

from accounts.sealing import is_sealed, sealed, unsealed
from contract.quantities import show_count
from notifications.models import Webhook

_OF_A_WEBHOOK = ("url", "secret", "previous_secret")


class Command(BaseCommand):
    help = "Encrypts second factors, webhook URLs and signing secrets under the present key."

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
                for name in _OF_A_WEBHOOK:
                    setattr(hook, name, renewed(getattr(hook, name)))
                hook.save(update_fields=_OF_A_WEBHOOK)
        unread = sum(map(is_sealed, found))
        self.stdout.write(f"Encrypted {show_count(sum(map(bool, found)) - unread, 'secret')}.")
        if unread:
            raise CommandError(
                f"Left {show_count(unread, 'secret')} under another key. Give that with --old-key."
            )
