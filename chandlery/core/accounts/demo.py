"""The organizations, projects and accounts of `chandlery up --demo`."""

import secrets

from django.conf import settings

from chandlery.adapters.files import write_private
from chandlery.contract.meta import Json
from chandlery.core.accounts.commands.guard import operator
from chandlery.core.accounts.commands.members import set_roles
from chandlery.core.accounts.commands.own import issue_kubeconfig
from chandlery.core.accounts.commands.projects import project_at
from chandlery.core.accounts.commands.users import create_user
from chandlery.core.accounts.models import Role, StaffRole, User
from chandlery.core.accounts.queries import user_with
from chandlery.core.audit.record import Origin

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
    """Returns each account's email, password and kubeconfig."""
    origin = operator()
    users = {label: _user(origin, label) for label in (*_MEMBERS, *_STAFF)}
    with settings.HOME.locked_state() as facts:
        seeded = facts.get("demo.seeded")
    # Once only: a role that was removed, or a project that was deleted, must not come back.
    if not seeded:
        projects = {place: project_at(origin, place) for place in _PROJECTS}
        for label, (place, role) in _MEMBERS.items():
            project, admin = projects[place], role is Role.ADMIN or None
            set_roles(origin, project.organization, users[label], {project: role}, admin=admin)
        settings.HOME.get_or_create("demo.seeded", lambda: True)
    return {label: _account(origin, label, user) for label, user in users.items()}


def describe(label: str) -> str:
    if label in _STAFF:
        return "approves requests" if _STAFF[label] is StaffRole.PROVIDER else "sees every service"
    place, role = _MEMBERS[label]
    return f"{role} of {place.replace('/', '-')}"


def _password(label: str) -> str:
    return str(settings.HOME.get_or_create(f"demo.{label}", lambda: secrets.token_hex(8)))


def _user(origin: Origin, label: str) -> User:
    email = f"{label}@demo.example"
    return user_with(email) or create_user(
        origin, email, _password(label), f"Demo {label}", _STAFF.get(label)
    )


def _account(origin: Origin, label: str, user: User) -> Json:
    kubeconfig = settings.HOME.private_folder("demo") / f"{label}.kubeconfig"
    if user.is_active:
        write_private(kubeconfig, issue_kubeconfig(origin, user))
    return {"email": user.email, "password": _password(label), "kubeconfig": str(kubeconfig)}
