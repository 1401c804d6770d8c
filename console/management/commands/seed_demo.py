"""Creates the demo's projects and accounts."""

import json
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError

from chandlery.adapters.files import write_private
from chandlery.core.accounts import demo


class Command(BaseCommand):
    help = "Adds the demo projects and accounts and prints the sign-ins, for `chandlery up --demo`."

    def handle(self, *_: Any, **__: Any) -> None:
        if settings.DEPLOYED:
            raise CommandError("The demo is only for the embedded stack.")
        accounts, path = demo.seed(), settings.HOME.root / "demo.json"
        content = {"url": settings.CONSOLE_URL, "accounts": accounts}
        write_private(path, json.dumps(content, indent=2) + "\n")
        self.stdout.write("Demo sign-ins:")
        for label, account in accounts.items():
            self.stdout.write(
                f"  {label:<10} {account['email']:<24} {account['password']}"
                f"  {demo.describe_account(label)}"
            )
        self.stdout.write(f"\nTheir kubeconfigs are listed in {path}")
