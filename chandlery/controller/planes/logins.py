"""The logins that an engine should have, as its own Secret lists them."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from chandlery.contract.kinds.user import Access
from chandlery.controller import passwords
from chandlery.controller.planes.local.layout import Layout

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
    old_password: str | None = field(default=None, repr=False)
    """During a rotation. It goes on working too, if the engine can hold two passwords."""


def logins_of(layout: Layout, roles: Roles) -> list[Login]:
    engine, enabled = layout.engine, not layout.read_config(GATE)
    added = {
        each.role: (each.username, Access(engine.secrets[passwords.key_of(each.role, "access")]))
        for each in passwords.added_logins(engine.secrets)
    }
    logins = []
    for role, (username, access) in {**roles, **added}.items():
        password, old_password = passwords.for_engine(engine.secrets, role)
        if layout.scratch_job:  # Its job logs in with the stored passwords.
            password, old_password = engine.secrets[passwords.key_of(role)], None
        logins.append(Login(username, password, access, enabled, old_password))
    return logins
