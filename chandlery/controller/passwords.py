"""How an engine's own Secret keeps each login, whatever the family."""

import secrets
from collections.abc import Mapping
from datetime import datetime

from chandlery.contract.kinds.service_status import Credential
from chandlery.contract.names import USER_ROLE

# `role` lists an added login among the service's credentials, and `holder` is its object's UID.
# `next`, `previous` and `set-on` belong to rotation: see reconcilers/rotation.py.
_FACTS = (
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


def key_of(role: str, fact: str = "password") -> str:
    return f"{role.replace(':', '.')}-{fact}"


def facts(role: str, /, **values: str) -> dict[str, str]:
    return {key_of(role, fact): value for fact, value in values.items()}


def forgetting(role: str) -> dict[str, None]:
    return {key_of(role, fact): None for fact in _FACTS}


def for_engine(values: Mapping[str, str], role: str) -> tuple[str, str | None]:
    """The password that the engine should have, and the one that a rotation is replacing.

    An engine that can hold two passwords for one login accepts both.
    """
    stored, pending = values[key_of(role)], values.get(key_of(role, "next"))
    if pending and pending != stored:
        return pending, stored
    return stored, values.get(key_of(role, "previous"))


def describe(values: Mapping[str, str], role: str, username: str) -> Credential:
    at = values.get(key_of(role, "rotated-at"))
    return Credential(
        role=role,
        username=username,
        version=int(values.get(key_of(role, "version"), key_of(role) in values)),
        database=values.get(key_of(role, "database")),
        rotated_at=datetime.fromisoformat(at) if at else None,
    )


def added_logins(values: Mapping[str, str]) -> list[Credential]:
    roles = sorted(role for key, role in values.items() if key.endswith("-role"))
    return [describe(values, role, values[key_of(role, "username")]) for role in roles]


def user_holders(values: Mapping[str, str]) -> dict[str, str]:
    """Returns the UID of each login's ServiceUser, by its username."""
    prefix, _, suffix = key_of(f"{USER_ROLE}*", "holder").partition("*")
    return {
        key.removeprefix(prefix).removesuffix(suffix): uid
        for key, uid in values.items()
        if key.startswith(prefix) and key.endswith(suffix)
    }


def every_password(values: Mapping[str, str]) -> list[str]:
    endings = ("-password", "-next", "-previous")
    return [each for key, each in values.items() if each and key.endswith(endings)]
