import secrets
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from chandlery.contract.errors import ChandleryError
from chandlery.core.accounts.commands.guard import operator
from chandlery.core.accounts.commands.users import KUBECONFIGS_LIVE_ON, recover_provider
from chandlery.core.accounts.queries import providers, user_with


class Command(BaseCommand):
    help = "Lets a provider back in: active, with a new password and no second factor."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email")

    def handle(self, *args: Any, **options: Any) -> None:
        user, password = user_with(options["email"]), secrets.token_hex(8)
        if user is None:
            known = ", ".join(providers().values_list("email", flat=True)) or "none"
            raise CommandError(f"Nobody has the email {options['email']}. Providers: {known}.")
        try:
            revoked = recover_provider(operator(), user, password)
        except ChandleryError as error:
            raise CommandError(error) from error
        self.stdout.write(f"{user.email} is signed out everywhere, and has no second factor.")
        self.stdout.write("Their kubeconfigs have ended." if revoked else KUBECONFIGS_LIVE_ON)
        self.stdout.write(f"The new password is {password}")
