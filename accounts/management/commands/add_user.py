import secrets
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.core.validators import validate_email

from accounts import commands
from accounts.models import Project, Role, StaffRole, User
from audit.record import Origin
from contract.errors import ChandleryError


class Command(BaseCommand):
    help = "Gives a person a role, making their account and the project where needed."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email")
        place = parser.add_mutually_exclusive_group(required=True)
        place.add_argument("--project", metavar="ORGANIZATION/PROJECT")
        place.add_argument("--staff", choices=StaffRole.values, help="for a new account")
        parser.add_argument(
            "--role", choices=Role.values, default=Role.ADMIN, help="in the project"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        origin, email = (
            commands.operator(),
            options["email"].strip().lower(),
        )
        try:
            validate_email(email)
            if options["staff"]:
                self._new_user(origin, email, StaffRole(options["staff"]))
                return
            project = self._project(origin, options["project"])
            user = User.objects.filter(email=email).first() or self._new_user(origin, email, None)
            commands.set_role(origin, user, project, Role(options["role"]))
        except ValidationError as error:
            raise CommandError(f"“{email}” is not an email address.") from error
        except ChandleryError as error:
            raise CommandError(error) from error
        self.stdout.write(f"{email} is {options['role']} of {project.namespace}.")

    def _new_user(self, origin: Origin, email: str, staff_role: StaffRole | None) -> User:
        password = secrets.token_hex(8)
        user = commands.create_user(origin, email, password, staff_role=staff_role)
        self.stdout.write(f"Created {email} with the password {password}")
        return user

    def _project(self, origin: Origin, path: str) -> Project:
        organization, slash, slug = path.partition("/")
        if not slash:
            raise CommandError(f"Write the project as ORGANIZATION/PROJECT, not “{path}”.")
        known = Project.objects.filter(
            organization__slug=organization, namespace=f"{organization}-{slug}"
        )
        return known.first() or commands.create_project(origin, organization, slug)
