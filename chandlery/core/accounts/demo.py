"""Seeds the organizations, projects and accounts of `chandlery up --demo`."""

import secrets

from django.conf import settings

from chandlery.adapters.files import write_private
from chandlery.contract.meta import Json
from chandlery.core.accounts.commands.guard import command_line_origin
from chandlery.core.accounts.commands.members import set_roles
from chandlery.core.accounts.commands.own_account import issue_kubeconfig
from chandlery.core.accounts.commands.projects import get_or_create_project
from chandlery.core.accounts.commands.users import create_user
from chandlery.core.accounts.models import Role, StaffRole, User
from chandlery.core.accounts.queries import find_user_by_email
from chandlery.core.audit.record import AuditOrigin

_PROJECTS = ("acme/shop", "acme/analytics", "globex/web")
_MEMBERS = {
    "tenant": ("acme/shop", Role.ADMIN),
    "viewer": ("acme/shop", Role.USER),
    "outsider": ("globex/web", Role.ADMIN),
}
_STAFF = {
    "provider": StaffRole.PROVIDER,
    "provider2": StaffRole.PROVIDER,
    "support": StaffRole.SUPPORT,
}


def seed() -> Json:
    """Creates the demo data, and returns each account's email, password and kubeconfig."""
    origin = command_line_origin()
    users = {label: _get_or_create_user(origin, label) for label in (*_MEMBERS, *_STAFF)}
    with settings.HOME.locked_state() as state:
        seeded = state.get("demo.seeded")
    # Once only: a role that was removed, or a project that was deleted, must not come back.
    if not seeded:
        projects = {path: get_or_create_project(origin, path) for path in _PROJECTS}
        for label, (path, role) in _MEMBERS.items():
            project, admin = projects[path], role is Role.ADMIN or None
            set_roles(origin, project.organization, users[label], {project: role}, admin=admin)
        settings.HOME.get_or_create("demo.seeded", lambda: True)
    return {label: _issue_credentials(origin, label, user) for label, user in users.items()}


def describe_account(label: str) -> str:
    if label in _STAFF:
        return "approves requests" if _STAFF[label] is StaffRole.PROVIDER else "sees every service"
    path, role = _MEMBERS[label]
    return f"{role} of {path.replace('/', '-')}"


def list_active_emails() -> list[str]:
    users = (find_user_by_email(_format_email(label)) for label in (*_MEMBERS, *_STAFF))
    return [user.email for user in users if user and user.is_active]


def _format_email(label: str) -> str:
    return f"{label}@demo.example"


def _get_password(label: str) -> str:
    return str(settings.HOME.get_or_create(f"demo.{label}", lambda: secrets.token_hex(8)))


def _get_or_create_user(origin: AuditOrigin, label: str) -> User:
    email = _format_email(label)
    return find_user_by_email(email) or create_user(
        origin, email, _get_password(label), f"Demo {label}", _STAFF.get(label)
    )


def _issue_credentials(origin: AuditOrigin, label: str, user: User) -> Json:
    kubeconfig = settings.HOME.private_folder("demo") / f"{label}.kubeconfig"
    if user.is_active:
        write_private(kubeconfig, issue_kubeconfig(origin, user))
    return {"email": user.email, "password": _get_password(label), "kubeconfig": str(kubeconfig)}
