"""Restores a locked-out provider's access from the command line."""

import secrets
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from chandlery.contract.errors import ChandleryError
from chandlery.core.accounts.commands.guard import command_line_origin
from chandlery.core.accounts.commands.users import KUBECONFIGS_NOT_REVOKED_MESSAGE, recover_provider
from chandlery.core.accounts.queries import active_providers, find_user_by_email


class Command(BaseCommand):
    help = "Lets a provider back in: active, with a new password and no second factor."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email")

    def handle(self, *args: Any, **options: Any) -> None:
        user, password = find_user_by_email(options["email"]), secrets.token_hex(8)
        if user is None:
            providers = ", ".join(active_providers().values_list("email", flat=True)) or "none"
            raise CommandError(f"Nobody has the email {options['email']}. Providers: {providers}.")
        try:
            revoked = recover_provider(command_line_origin(), user, password)
        except ChandleryError as error:
            raise CommandError(error) from error
        self.stdout.write(f"{user.email} is signed out everywhere, and has no second factor.")
        self.stdout.write(
            "Their kubeconfigs are revoked." if revoked else KUBECONFIGS_NOT_REVOKED_MESSAGE
        )
        self.stdout.write(f"The new password is {password}")
