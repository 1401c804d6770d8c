"""The rows of the Users & access tab."""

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
    described = blueprint.role_descriptions if blueprint else {}
    credentials = {each.role: each for each in service.status.credentials}
    theirs = {each.role for each in users}
    others = [
        LoginRow(each.username, described.get(role, "As you granted"), each)
        for role, each in credentials.items()
        if role not in theirs
    ]
    return others + [
        LoginRow(
            each.spec.username,
            ACCESS_LABELS[each.spec.access][0],
            credentials.get(each.role) if each.status.access else None,
            each,
        )
        for each in users
    ]


def get_login_title(
    thing: ServiceBinding | ServiceCredentialPolicy, service: ManagedService
) -> str:
    role = thing.spec.role if isinstance(thing, ServiceBinding) else thing.role
    existing = getattr(thing.spec, "existing_user", None)
    known = (each.title for each in service.status.credentials if each.role == role)
    return next(known, existing.username if existing else role)
