"""A login of an engine, as both data planes describe it."""

from dataclasses import dataclass, field

from chandlery.contract.kinds.service_status import StorageAccess
from chandlery.contract.kinds.user import UserAccess

ADMIN_LOGIN = "chandlery"
"""The controller's own login, and its role."""


@dataclass(frozen=True)
class EngineLogin:
    username: str
    password: str = field(repr=False)
    access: UserAccess | None
    enabled: bool
    old_password: str | None = field(default=None, repr=False)
    """During a rotation. It goes on working too, if the engine can hold two passwords."""
    storage_access: StorageAccess | None = None
    """Set while the service's storage is blocked. The login then may not add data."""
