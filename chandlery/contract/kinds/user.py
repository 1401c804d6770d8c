"""The ServiceUser kind: an additional login to a service."""

from enum import StrEnum
from typing import Annotated

from pydantic import Field

from chandlery.contract.kinds.binding import READY, ResolvedService, SecretDelivery, SecretRef
from chandlery.contract.meta import (
    IMMUTABLE,
    ConditionedStatus,
    Model,
    NameRef,
    PrinterColumn,
    Resource,
    build_api_type,
    condition_column,
)
from chandlery.contract.names import INTERNAL_GROUP, USER_ROLE_PREFIX


class UserAccess(StrEnum):
    READ_ONLY = "ReadOnly"
    READ_WRITE = "ReadWrite"


class UserSpec(Model):
    service_ref: Annotated[NameRef, IMMUTABLE]
    """The ManagedService in which to create the login."""
    service_uid: Annotated[str | None, IMMUTABLE] = Field(None, max_length=64)
    """The service's UID. If absent, the user stays tied to the first service that it finds with
    that name."""
    username: Annotated[str, IMMUTABLE] = Field(min_length=1, max_length=63)
    """The login's name in the engine."""
    access: UserAccess = UserAccess.READ_ONLY
    """The login's access to the rows of every table. Neither level allows schema changes."""
    delivery: SecretDelivery = Field(default_factory=SecretDelivery)
    """The Secret for the credentials. A ServiceBinding with this user's name delivers it."""


class UserStatus(ConditionedStatus):
    service_ref: ResolvedService | None = None
    """The service that this user is tied to."""
    credential_role: str | None = None
    """The role by which bindings and `RotateCredentials` refer to this user."""
    secret_ref: SecretRef | None = None
    """The delivered Secret."""
    access: UserAccess | None = None
    """The access level that was last granted in the engine."""
    engine_uid: str | None = None
    """The `engineUID` of the data in which access was granted. A restore changes it, and access is
    then granted again."""


class ServiceUser(Resource):
    """An additional login to a service, with its password in a Secret."""

    API = build_api_type("ServiceUser", "serviceusers", group=INTERNAL_GROUP)
    COLUMNS = (
        PrinterColumn("Service", ".spec.serviceRef.name"),
        PrinterColumn("Username", ".spec.username"),
        PrinterColumn("Access", ".spec.access"),
        PrinterColumn("Secret", ".status.secretRef.name"),
        condition_column("Ready", READY),
        condition_column("Reason", READY, "reason"),
    )

    spec: UserSpec
    """The login's name and access level."""
    status: UserStatus = Field(default_factory=UserStatus)
    """The user's state, written by the controller."""

    @property
    def role(self) -> str:
        return USER_ROLE_PREFIX + self.spec.username

    @property
    def service_uid(self) -> str | None:
        resolved = self.status.service_ref
        return self.spec.service_uid or (resolved.uid if resolved else None)
