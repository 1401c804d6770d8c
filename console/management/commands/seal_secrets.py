"""Re-encrypts stored secrets after the secret key has changed."""

import sys
from collections import Counter
from collections.abc import Iterator
from typing import Any, TypeVar

from allauth.mfa.models import Authenticator
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import transaction
from django.db.models import Model

from chandlery.contract.quantities import format_count
from chandlery.core.accounts.encryption import DecryptionError, decrypt, encrypt
from console.notifications.models import Webhook

_WEBHOOK_FIELDS = ("encrypted_url", "encrypted_secret", "encrypted_previous_secret")
M = TypeVar("M", bound=Model)


def _lock_one_by_one(model: type[M]) -> Iterator[M]:
    """Yields each row locked, in a transaction of its own, so that this cannot deadlock."""
    rows = model._default_manager
    for pk in list(rows.values_list("pk", flat=True)):
        with transaction.atomic():
            yield from rows.select_for_update().filter(pk=pk)


class Command(BaseCommand):
    help = "Encrypts second factors, webhook URLs and signing secrets under the current key."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--old-key", action="store_true", help="Read the previous key from standard input."
        )

    def handle(self, *_: Any, old_key: bool, **__: Any) -> None:
        old_keys = [sys.stdin.readline().strip()] if old_key else []
        counts = Counter[str]()

        def reencrypt(stored: str) -> str:
            try:
                text = decrypt(stored, extra_keys=old_keys)
            except DecryptionError:
                counts["left"] += 1
                return stored
            counts["encrypted"] += 1
            return encrypt(text)

        for factor in _lock_one_by_one(Authenticator):
            for key in factor.data.keys() & {"secret", "seed"}:
                factor.data[key] = reencrypt(factor.data[key])
            factor.save(update_fields=["data"])
        for hook in _lock_one_by_one(Webhook):
            for name in _WEBHOOK_FIELDS:
                if stored := getattr(hook, name):
                    setattr(hook, name, reencrypt(stored))
            hook.save(update_fields=_WEBHOOK_FIELDS)
        self.stdout.write(f"Encrypted {format_count(counts['encrypted'], 'secret')}.")
        if counts["left"]:
            raise CommandError(
                f"Left {format_count(counts['left'], 'secret')} under another key."
                " Give that with --old-key, or in CHANDLERY_SECRET_KEY_FALLBACKS."
            )
