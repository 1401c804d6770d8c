"""Builds the rows of the Users & access tab."""

from collections.abc import Sequence
from dataclasses import dataclass

from chandlery.contract.kinds import (
    ManagedService,
    ServiceBinding,
    ServiceCredentialPolicy,
    ServiceUser,
)
from chandlery.contract.kinds.blueprint import Blueprint
from chandlery.contract.kinds.service_status import ServiceCredential
from chandlery.core.ui.labels import ACCESS_LABELS


@dataclass(frozen=True)
class LoginRow:
    username: str
    rights: str
    credential: ServiceCredential | None
    """None until the engine has the login."""
    user: ServiceUser | None = None


def build_login_rows(
    service: ManagedService, blueprint: Blueprint | None, users: Sequence[ServiceUser]
) -> list[LoginRow]:
    descriptions = blueprint.role_descriptions if blueprint else {}
    credentials = {login.role: login for login in service.status.credentials}
    user_roles = {user.role for user in users}
    others = [
        LoginRow(login.username, descriptions.get(role, "As you granted"), login)
        for role, login in credentials.items()
        if role not in user_roles
    ]
    return others + [
        LoginRow(
            user.spec.username,
            ACCESS_LABELS[user.spec.access][0],
            credentials.get(user.role) if user.status.access else None,
            user,
        )
        for user in users
    ]


def get_login_title(
    resource: ServiceBinding | ServiceCredentialPolicy, service: ManagedService
) -> str:
    role = resource.spec.role if isinstance(resource, ServiceBinding) else resource.role
    existing = getattr(resource.spec, "existing_user", None)
    titles = (login.title for login in service.status.credentials if login.role == role)
    return next(titles, existing.username if existing else role)
