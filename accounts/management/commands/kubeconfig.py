from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from accounts import commands
from accounts.models import User
from contract.errors import ChandleryError


class Command(BaseCommand):
    help = "Prints a kubeconfig with which a person reaches the cluster as themselves."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email")

    def handle(self, *args: Any, **options: Any) -> None:
        user = User.objects.filter(email__iexact=options["email"].strip()).first()
        if user is None:
            raise CommandError(f"Nobody has the email {options['email']}.")
        try:
            self.stdout.write(commands.issue_kubeconfig(commands.operator(), user))
        except ChandleryError as error:
            raise CommandError(error) from error
