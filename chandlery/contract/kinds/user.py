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
    """The ManagedService."""
    service_uid: Annotated[str | None, IMMUTABLE] = Field(None, max_length=64)
    """Its UID. Absent: the user keeps to the first service that it finds by that name."""
    username: Annotated[str, IMMUTABLE] = Field(min_length=1, max_length=63)
    """The login's name in the engine."""
    access: UserAccess = UserAccess.READ_ONLY
    """What it may do with the rows of every table. Neither lets it change the schema."""
    delivery: SecretDelivery = Field(default_factory=SecretDelivery)
    """Where the credential goes, through a ServiceBinding of the same name."""


class UserStatus(ConditionedStatus):
    service_ref: ResolvedService | None = None
    """The service that this user keeps to."""
    credential_role: str | None = None
    """The role by which bindings and `RotateCredentials` name it."""
    secret_ref: SecretRef | None = None
    """The delivered Secret."""
    access: UserAccess | None = None
    """The grants that the engine was last given."""
    engine_uid: str | None = None
    """The data that they were given in. After a restore they are given again."""


class ServiceUser(Resource):
    """One more login to one service, with its password in a Secret."""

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
    """Which login, and what it may do."""
    status: UserStatus = Field(default_factory=UserStatus)
    """Written by the controller."""

    @property
    def role(self) -> str:
        return USER_ROLE_PREFIX + self.spec.username

    @property
    def service_uid(self) -> str | None:
        resolved = self.status.service_ref
        return self.spec.service_uid or (resolved.uid if resolved else None)
