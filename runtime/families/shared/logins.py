"""The logins that an engine should have, as its own Secret lists them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from contract.kinds.user import Access
from runtime import passwords
from runtime.families.shared.credentials import password
from runtime.families.shared.layout import Layout

ADMIN = "chandlery"
"""The controller's own login, and its role."""
GATE = "closed"
"""While this file of the configuration says anything, no tenant may log in."""

Roles = Mapping[str, tuple[str, Access | None]]
"""Each of a family's own: its username, and its access. The owner's is None."""


@dataclass(frozen=True)
class Login:
    username: str
    password: str = field(repr=False)
    access: Access | None
    enabled: bool


def logins_of(layout: Layout, roles: Roles) -> list[Login]:
    engine, enabled = layout.engine, not layout.read(GATE)
    added = {
        each.role: (each.username, Access(engine.secrets[passwords.key_of(each.role, "access")]))
        for each in passwords.added_logins(engine.secrets)
    }
    return [
        Login(username, password(engine, role), access, enabled)
        for role, (username, access) in {**roles, **added}.items()
    ]
