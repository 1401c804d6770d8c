"""The logins that an engine should have, as its own Secret lists them."""

from collections.abc import Mapping

from chandlery.contract.kinds.user import UserAccess
from chandlery.controller import passwords
from chandlery.controller.planes.local.layout import EngineLayout
from chandlery.controller.planes.logins import EngineLogin

TENANTS_BLOCKED_FILE = "closed"
"""While this configuration file is not empty, no tenant may log in."""

BuiltinRoles = Mapping[str, tuple[str, UserAccess | None]]
"""A family's built-in roles, as username and access. The owner's access is None."""


def list_logins(layout: EngineLayout, roles: BuiltinRoles) -> list[EngineLogin]:
    engine, enabled = layout.engine, not layout.read_config(TENANTS_BLOCKED_FILE)
    added = {
        login.role: (
            login.username,
            UserAccess(engine.secrets[passwords.secret_key(login.role, "access")]),
        )
        for login in passwords.list_added_logins(engine.secrets)
    }
    logins = []
    for role, (username, access) in {**roles, **added}.items():
        password, old_password = passwords.current_and_previous(engine.secrets, role)
        if layout.scratch_job:  # Its job logs in with the stored passwords.
            password, old_password = engine.secrets[passwords.secret_key(role)], None
        logins.append(EngineLogin(username, password, access, enabled, old_password))
    return logins
