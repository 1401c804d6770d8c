"""Defines how logins are stored in an engine's Secret, for every family."""

import secrets
from collections.abc import Mapping
from datetime import datetime

from chandlery.contract.kinds.service_status import ServiceCredential
from chandlery.contract.names import USER_ROLE_PREFIX

# `role` lists an added login among the service's credentials, and `holder` is its object's UID.
# `next`, `previous` and `set-on` belong to rotation: see reconcilers/rotation.py.
_LOGIN_FIELDS = (
    "password",
    "next",
    "previous",
    "set-on",
    "version",
    "rotated-at",
    "role",
    "holder",
    "username",
    "database",
    "access",
)


def generate() -> str:
    # Letters and digits: safe in any file or URL, and selected whole by a double click.
    return secrets.token_hex(16)


def secret_key(role: str, field: str = "password") -> str:
    return f"{role.replace(':', '.')}-{field}"


def login_entries(role: str, /, **values: str) -> dict[str, str]:
    return {secret_key(role, field): value for field, value in values.items()}


def login_removal_patch(role: str) -> dict[str, None]:
    return {secret_key(role, field): None for field in _LOGIN_FIELDS}


def current_and_previous(values: Mapping[str, str], role: str) -> tuple[str, str | None]:
    """Returns the password that the engine should have, and the one that a rotation replaces.

    An engine that can hold two passwords for one login accepts both.
    """
    stored, pending = values[secret_key(role)], values.get(secret_key(role, "next"))
    if pending and pending != stored:
        return pending, stored
    return stored, values.get(secret_key(role, "previous"))


def read_credential(values: Mapping[str, str], role: str, username: str) -> ServiceCredential:
    rotated_at = values.get(secret_key(role, "rotated-at"))
    return ServiceCredential(
        role=role,
        username=username,
        version=int(values.get(secret_key(role, "version"), secret_key(role) in values)),
        database=values.get(secret_key(role, "database")),
        rotated_at=datetime.fromisoformat(rotated_at) if rotated_at else None,
    )


def list_added_logins(values: Mapping[str, str]) -> list[ServiceCredential]:
    roles = sorted(role for key, role in values.items() if key.endswith("-role"))
    return [read_credential(values, role, values[secret_key(role, "username")]) for role in roles]


def user_uids_by_username(values: Mapping[str, str]) -> dict[str, str]:
    """Returns the UID of each login's ServiceUser, by its username."""
    prefix, _, suffix = secret_key(f"{USER_ROLE_PREFIX}*", "holder").partition("*")
    return {
        key.removeprefix(prefix).removesuffix(suffix): uid
        for key, uid in values.items()
        if key.startswith(prefix) and key.endswith(suffix)
    }


def list_passwords(values: Mapping[str, str]) -> list[str]:
    suffixes = ("-password", "-next", "-previous")
    return [value for key, value in values.items() if value and key.endswith(suffixes)]
