from enum import StrEnum
from typing import Annotated

from pydantic import Field

from chandlery.contract.kinds.binding import READY, Delivery, ResolvedService, SecretRef
from chandlery.contract.meta import (
    IMMUTABLE,
    Column,
    ConditionedStatus,
    Model,
    NameRef,
    Resource,
    condition_column,
    our_type,
)
from chandlery.contract.names import OWN_GROUP, USER_ROLE


class Access(StrEnum):
    READ_ONLY = "ReadOnly"
    READ_WRITE = "ReadWrite"


class UserSpec(Model):
    service_ref: Annotated[NameRef, IMMUTABLE]
    """The ManagedService."""
    service_uid: Annotated[str | None, IMMUTABLE] = Field(None, max_length=64)
    """Its UID. Absent: the user keeps to the first service that it finds by that name."""
    username: Annotated[str, IMMUTABLE] = Field(min_length=1, max_length=63)
    """The login's name in the engine."""
    access: Access = Access.READ_ONLY
    """What it may do with the rows of every table. Neither lets it change the schema."""
    delivery: Delivery = Field(default_factory=Delivery)
    """Where the credential goes, through a ServiceBinding of the same name."""


class UserStatus(ConditionedStatus):
    service_ref: ResolvedService | None = None
    """The service that this user keeps to."""
    credential_role: str | None = None
    """The role by which bindings and `RotateCredentials` name it."""
    secret_ref: SecretRef | None = None
    """The delivered Secret."""
    access: Access | None = None
    """The grants that the engine was last given."""
    engine_uid: str | None = None
    """The data that they were given in. After a restore they are given again."""


class ServiceUser(Resource):
    """One more login to one service, with its password in a Secret."""

    API = our_type("ServiceUser", "serviceusers", group=OWN_GROUP)
    COLUMNS = (
        Column("Service", ".spec.serviceRef.name"),
        Column("Username", ".spec.username"),
        Column("Access", ".spec.access"),
        Column("Secret", ".status.secretRef.name"),
        condition_column("Ready", READY),
        condition_column("Reason", READY, "reason"),
    )

    spec: UserSpec
    """Which login, and what it may do."""
    status: UserStatus = Field(default_factory=UserStatus)
    """Written by the controller."""

    @property
    def role(self) -> str:
        return USER_ROLE + self.spec.username

    @property
    def service_uid(self) -> str | None:
        resolved = self.status.service_ref
        return self.spec.service_uid or (resolved.uid if resolved else None)
