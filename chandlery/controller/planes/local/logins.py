"""The logins that an engine should have, as its own Secret lists them."""

from collections.abc import Mapping
from dataclasses import replace

from chandlery.contract.kinds.service_status import StorageAccess
from chandlery.contract.kinds.user import UserAccess
from chandlery.controller import passwords
from chandlery.controller.planes.interface import Engine
from chandlery.controller.planes.local import storage_block
from chandlery.controller.planes.local.layout import EngineLayout
from chandlery.controller.planes.logins import ADMIN_LOGIN, EngineLogin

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
    logins, storage_access = [], storage_block.read_access(layout)
    for role, (username, access) in {**roles, **added}.items():
        password, old_password = passwords.current_and_previous(engine.secrets, role)
        if layout.scratch_job:  # Its job logs in with the stored passwords.
            password, old_password = engine.secrets[passwords.secret_key(role)], None
        login = EngineLogin(username, password, access, enabled, old_password, storage_access)
        if storage_access is StorageAccess.LOCKED:
            login = _lock(login, engine)
        logins.append(login)
    return logins


def _lock(login: EngineLogin, engine: Engine) -> EngineLogin:
    """Shuts tenants out. Downloads log in as the owner, so that login changes its password."""
    if login.access is not None:
        return replace(login, enabled=False)
    password = storage_block.derive_download_password(engine, ADMIN_LOGIN)
    return replace(login, password=password, old_password=None)
