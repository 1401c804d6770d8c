"""The ServiceCredentialPolicy kind, which rotates a login's password on a schedule."""

from datetime import datetime
from typing import Annotated

from pydantic import Field

from chandlery.contract.kinds.binding import READY
from chandlery.contract.meta import (
    IMMUTABLE,
    ConditionedStatus,
    Model,
    NameRef,
    PrinterColumn,
    Resource,
    build_api_type,
    cel_rules,
    condition_column,
)
from chandlery.contract.names import EXISTING_ROLE_PREFIX, USER_ROLE_PREFIX, digest

DAY_SECONDS = 86400
MAX_INTERVAL_DAYS = 365


class ExistingUser(Model):
    username: str = Field(min_length=1, max_length=63)
    """The name of a login that you created in the engine. Only its password is changed."""
    database: str = Field(min_length=1, max_length=63)
    """A database that the login can connect to."""


class CredentialPolicySpec(Model):
    model_config = cel_rules(
        ("has(self.role) != has(self.existingUser)", "give exactly one of role and existingUser"),
        (
            f"!has(self.role) || !(self.role.startsWith('{EXISTING_ROLE_PREFIX}')"
            f" || self.role.startsWith('{USER_ROLE_PREFIX}'))",
            "role must be one of the class's own",
        ),
    )

    service_ref: Annotated[NameRef, IMMUTABLE]
    """The ManagedService that has the login."""
    service_uid: Annotated[str, IMMUTABLE] = Field(min_length=1, max_length=64)
    """The service's UID."""
    role: Annotated[str | None, IMMUTABLE] = Field(None, min_length=1, max_length=63)
    """The built-in role to rotate, such as `owner`. Give this or `existingUser`."""
    existing_user: Annotated[ExistingUser | None, IMMUTABLE] = None
    """A login that you created, to rotate instead of `role`. The plan must allow this. The first
    rotation is requested immediately."""
    rotation_interval_seconds: int = Field(
        30 * DAY_SECONDS, ge=60, le=MAX_INTERVAL_DAYS * DAY_SECONDS
    )
    """The number of seconds from the end of one rotation attempt to the next. Default: 30 days."""
    paused: bool = False
    """If true, no more rotations are requested. One that was already requested continues."""


class CredentialPolicyStatus(ConditionedStatus):
    credential_role: str | None = None
    """The role by which bindings name the login."""
    next_rotation_at: datetime | None = None
    """When the next rotation will be requested."""
    last_rotation_at: datetime | None = None
    """When a rotation last succeeded."""
    last_attempt_at: datetime | None = None
    """When a rotation last ended, successfully or not."""
    active_operation: NameRef | None = None
    """The ServiceOperation of the rotation that has been requested and has not ended."""
    last_operation: NameRef | None = None
    """The ServiceOperation of the last rotation that ended."""
    last_failure: str = ""
    """Why the last rotation did not succeed, if it did not."""
    sequence: int = 0
    """The number of rotations requested so far."""


class ServiceCredentialPolicy(Resource):
    """Requests `RotateCredentials` for one login periodically, under the plan's approval rules."""

    API = build_api_type("ServiceCredentialPolicy", "servicecredentialpolicies")
    COLUMNS = (
        PrinterColumn("Service", ".spec.serviceRef.name"),
        PrinterColumn("Role", ".status.credentialRole"),
        PrinterColumn("Next", ".status.nextRotationAt"),
        condition_column("Ready", READY),
        condition_column("Reason", READY, "reason"),
    )

    spec: CredentialPolicySpec
    """The login to rotate, and how often."""
    status: CredentialPolicyStatus = Field(default_factory=CredentialPolicyStatus)
    """The policy's state, written by the controller."""

    @property
    def role(self) -> str:
        return self.spec.role or EXISTING_ROLE_PREFIX + digest(self.uid, 24)

    @property
    def target(self) -> str:
        """Identifies the rotated login. No two policies of a service may have the same target."""
        existing = self.spec.existing_user
        return f"login {existing.username}" if existing else f"role {self.spec.role}"
