"""How an engine's own Secret keeps each login's password, whatever the family."""

import secrets
from collections.abc import Mapping
from datetime import datetime

from contract.kinds.service_status import Credential


def generate() -> str:
    # Letters and digits: safe in any file or URL, and selected whole by a double click.
    return secrets.token_hex(16)


def key_of(role: str, fact: str = "password") -> str:
    return f"{role}-{fact}"


def describe(values: Mapping[str, str], role: str, username: str) -> Credential:
    at = values.get(key_of(role, "rotated-at"))
    return Credential(
        role=role,
        username=username,
        version=int(values.get(key_of(role, "version"), 1)),
        rotated_at=datetime.fromisoformat(at) if at else None,
    )
