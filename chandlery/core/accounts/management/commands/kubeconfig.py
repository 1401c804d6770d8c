"""Issues a user's kubeconfig from the command line."""

from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from chandlery.contract.errors import ChandleryError
from chandlery.core.accounts.commands.guard import command_line_origin
from chandlery.core.accounts.commands.own_account import issue_kubeconfig
from chandlery.core.accounts.queries import find_user_by_email


class Command(BaseCommand):
    help = "Prints a kubeconfig with which a person reaches the cluster as themselves."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email")

    def handle(self, *args: Any, **options: Any) -> None:
        user = find_user_by_email(options["email"])
        if user is None:
            raise CommandError(f"Nobody has the email {options['email']}.")
        try:
            self.stdout.write(issue_kubeconfig(command_line_origin(), user))
        except ChandleryError as error:
            raise CommandError(error) from error
