"""Gives a user a role from the command line."""

import secrets
from typing import Any

from django.core.exceptions import ValidationError
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.core.validators import validate_email

from chandlery.contract.errors import ChandleryError
from chandlery.core.accounts.commands.guard import command_line_origin
from chandlery.core.accounts.commands.members import set_roles
from chandlery.core.accounts.commands.projects import get_or_create_project
from chandlery.core.accounts.commands.users import create_user, set_staff_role
from chandlery.core.accounts.models import Organization, Role, StaffRole, User
from chandlery.core.accounts.queries import active_admins, find_user_by_email
from chandlery.core.audit.record import AuditOrigin


class Command(BaseCommand):
    help = "Gives a person a role, making their account and the project where needed."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email")
        target = parser.add_mutually_exclusive_group(required=True)
        target.add_argument("--project", metavar="ORGANIZATION/PROJECT")
        target.add_argument("--organization", help="makes them its admin")
        target.add_argument("--staff", choices=StaffRole.values)
        parser.add_argument(
            "--role", choices=Role.values, default=Role.ADMIN, help="in the project"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        origin, email = command_line_origin(), options["email"].strip().lower()
        try:
            validate_email(email)
            if options["staff"]:
                self._add_to_staff(origin, email, StaffRole(options["staff"]))
            elif options["organization"] is not None:
                self._add_to_organization(origin, email, options["organization"])
            else:
                self._add_to_project(origin, email, options["project"], Role(options["role"]))
        except ValidationError as error:
            raise CommandError(f"“{email}” is not an email address.") from error
        except ChandleryError as error:
            raise CommandError(error) from error

    def _add_to_staff(self, origin: AuditOrigin, email: str, role: StaffRole) -> None:
        if user := find_user_by_email(email):
            set_staff_role(origin, user, role)
            self.stdout.write(f"{email} now has the role {role}.")
        else:
            self._create_user(origin, email, role)

    def _add_to_organization(self, origin: AuditOrigin, email: str, slug: str) -> None:
        organization = Organization.objects.filter(slug=slug).first()
        if organization is None:
            raise CommandError(f"There is no organization {slug}.")
        user = find_user_by_email(email) or self._create_user(origin, email)
        set_roles(origin, organization, user, {}, admin=True)
        self.stdout.write(f"{email} is admin of the organization {slug}.")

    def _add_to_project(self, origin: AuditOrigin, email: str, path: str, role: Role) -> None:
        if "/" not in path:
            raise CommandError(f"Write the project as ORGANIZATION/PROJECT, not “{path}”.")
        project = get_or_create_project(origin, path)
        user = find_user_by_email(email) or self._create_user(origin, email)
        set_roles(origin, project.organization, user, {project: role})
        self.stdout.write(f"{email} is {role} of {project.namespace}.")
        if role is Role.ADMIN and not active_admins(project.organization).exists():
            self._add_to_organization(origin, email, project.organization.slug)

    def _create_user(
        self, origin: AuditOrigin, email: str, staff_role: StaffRole | None = None
    ) -> User:
        password = secrets.token_hex(8)
        user = create_user(origin, email, password, staff_role=staff_role)
        self.stdout.write(f"Created {email} with the password {password}")
        return user
