"""Creates an API token from the command line."""

from typing import Any

from django.core.exceptions import ValidationError
from django.core.management.base import BaseCommand, CommandError, CommandParser

from chandlery.contract.errors import ChandleryError
from chandlery.core.accounts.commands.guard import command_line_origin
from chandlery.core.accounts.commands.tokens import (
    DEFAULT_TOKEN_DAYS,
    TokenOptions,
    create_personal_token,
    create_project_token,
)
from chandlery.core.accounts.forms.fields import NameField
from chandlery.core.accounts.models import Role, TokenScope
from chandlery.core.accounts.queries import find_project_by_path, find_user_by_email


class Command(BaseCommand):
    help = "Prints a new API token, for a person or for a project."

    def add_arguments(self, parser: CommandParser) -> None:
        holder = parser.add_mutually_exclusive_group(required=True)
        holder.add_argument("email", nargs="?")
        holder.add_argument("--project", metavar="ORGANIZATION/PROJECT")
        parser.add_argument("--role", choices=Role.values, help="in the project (developer)")
        parser.add_argument("--name", required=True, help="what it is for")
        parser.add_argument(
            "--scope",
            action="append",
            default=[],
            choices=TokenScope.values,
            help="may be repeated",
        )
        parser.add_argument("--days", type=int, default=DEFAULT_TOKEN_DAYS, help="until it expires")

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            name, role = NameField().clean(options["name"]), options["role"]
            token = TokenOptions(name, options["scope"], options["days"])
            if options["project"] is None:
                self.stdout.write(self._issue_personal_token(options["email"], role, token))
            else:
                self.stdout.write(self._issue_project_token(options["project"], role, token))
        except ValidationError as error:
            raise CommandError(f"--name: {error.messages[0]}") from error
        except ChandleryError as error:
            raise CommandError(error) from error

    def _issue_personal_token(self, email: str, role: str | None, options: TokenOptions) -> str:
        if role:
            raise CommandError("A personal token has its holder's roles. --role needs --project.")
        user = find_user_by_email(email)
        if user is None:
            raise CommandError(f"Nobody has the email {email}.")
        return create_personal_token(command_line_origin(), user, options)

    def _issue_project_token(self, path: str, role: str | None, options: TokenOptions) -> str:
        project = find_project_by_path(path)
        if project is None:
            raise CommandError(f"There is no project “{path}”. Write it as ORGANIZATION/PROJECT.")
        return create_project_token(
            command_line_origin(), project, Role(role or Role.DEVELOPER), options
        )
