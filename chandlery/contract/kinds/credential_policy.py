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
    """A login that you made yourself. Only its password is changed."""
    database: str = Field(min_length=1, max_length=63)
    """A database that it can connect to."""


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
    """The ManagedService."""
    service_uid: Annotated[str, IMMUTABLE] = Field(min_length=1, max_length=64)
    """Its UID."""
    role: Annotated[str | None, IMMUTABLE] = Field(None, min_length=1, max_length=63)
    """One of the class's own roles, such as `owner`."""
    existing_user: Annotated[ExistingUser | None, IMMUTABLE] = None
    """Or a login of your own, where the plan allows that. It is rotated at once."""
    rotation_interval_seconds: int = Field(
        30 * DAY_SECONDS, ge=60, le=MAX_INTERVAL_DAYS * DAY_SECONDS
    )
    """From the end of one attempt to the next."""
    paused: bool = False
    """Requests no more rotations. One that has been requested goes on."""


class CredentialPolicyStatus(ConditionedStatus):
    credential_role: str | None = None
    """The role by which bindings name the login."""
    next_rotation_at: datetime | None = None
    """When the next rotation will be requested."""
    last_rotation_at: datetime | None = None
    """When one last succeeded."""
    last_attempt_at: datetime | None = None
    """When one last ended, however it went."""
    active_operation: NameRef | None = None
    """The rotation that has been requested and has not ended."""
    last_operation: NameRef | None = None
    """The one before."""
    last_failure: str = ""
    """Why that one did not succeed."""
    sequence: int = 0
    """How many have been requested."""


class ServiceCredentialPolicy(Resource):
    """Requests `RotateCredentials` for one login, again and again. Approval works as for anyone."""

    API = build_api_type("ServiceCredentialPolicy", "servicecredentialpolicies")
    COLUMNS = (
        PrinterColumn("Service", ".spec.serviceRef.name"),
        PrinterColumn("Role", ".status.credentialRole"),
        PrinterColumn("Next", ".status.nextRotationAt"),
        condition_column("Ready", READY),
        condition_column("Reason", READY, "reason"),
    )

    spec: CredentialPolicySpec
    """Which login, and how often."""
    status: CredentialPolicyStatus = Field(default_factory=CredentialPolicyStatus)
    """Written by the controller."""

    @property
    def role(self) -> str:
        return self.spec.role or EXISTING_ROLE_PREFIX + digest(self.uid, 24)

    @property
    def target(self) -> str:
        """No two policies of a service may have the same."""
        existing = self.spec.existing_user
        return f"login {existing.username}" if existing else f"role {self.spec.role}"
