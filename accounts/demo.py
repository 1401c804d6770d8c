"""The organizations, projects and accounts of `chandlery up --demo`."""

import secrets

from django.conf import settings

from accounts import commands
from accounts.models import Project, Role, StaffRole, User
from adapters.files import write_private
from audit.record import Origin
from contract.meta import Json

_PROJECTS = (("acme", "shop"), ("acme", "analytics"), ("globex", "web"))
_MEMBERS = {
    "tenant": ("acme-shop", Role.ADMIN),
    "viewer": ("acme-shop", Role.USER),
    "outsider": ("globex-web", Role.ADMIN),
}
_STAFF = {
    "provider": StaffRole.PROVIDER,
    "provider2": StaffRole.PROVIDER,
    "support": StaffRole.SUPPORT,
}


def seed() -> Json:
    """Adds what is missing, and returns each account's email, password and kubeconfig."""
    origin = commands.operator()
    for organization, slug in _PROJECTS:
        if not Project.objects.filter(namespace=f"{organization}-{slug}").exists():
            commands.create_project(origin, organization, slug)
    return {label: _account(origin, label) for label in (*_MEMBERS, *_STAFF)}


def describe(label: str) -> str:
    return "{1} of {0}".format(*_MEMBERS[label]) if label in _MEMBERS else "staff"


def _account(origin: Origin, label: str) -> Json:
    email = f"{label}@demo.example"
    password = settings.HOME.remember(f"demo.{label}", lambda: secrets.token_hex(8))
    user = User.objects.filter(email=email).first() or commands.create_user(
        origin, email, password, f"Demo {label}", _STAFF.get(label)
    )
    if label in _MEMBERS and not user.memberships.exists():
        namespace, role = _MEMBERS[label]
        commands.set_role(origin, user, Project.objects.get(namespace=namespace), role)
    kubeconfig = settings.HOME.private("demo") / f"{label}.kubeconfig"
    write_private(kubeconfig, commands.issue_kubeconfig(origin, user))
    return {"email": email, "password": password, "kubeconfig": str(kubeconfig)}
