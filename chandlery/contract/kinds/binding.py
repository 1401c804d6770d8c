from typing import Annotated, Literal

from pydantic import Field

from chandlery.contract.kinds.brokered import BrokeredStatus
from chandlery.contract.kinds.secret_transform import MAX_TRANSFORMS, SecretTransform
from chandlery.contract.kinds.workload import Workload, WorkloadRef
from chandlery.contract.meta import (
    IMMUTABLE,
    ConditionedStatus,
    FreeForm,
    Model,
    NameRef,
    PrinterColumn,
    Resource,
    build_api_type,
    condition_column,
)
from chandlery.contract.names import DNS_SUBDOMAIN, MAX_NAME_LENGTH, Label
from chandlery.contract.reasons import Reason

READY = "Ready"
# With these the Secret is up to date, and only the workload lacks it.
_WORKLOAD_REASONS = (
    Reason.WORKLOAD_NOT_FOUND,
    Reason.WORKLOAD_NOT_BINDABLE,
    Reason.CONTAINER_NOT_FOUND,
    Reason.SECRET_KEY_NOT_FOUND,
    Reason.PROJECTION_CONFLICT,
    Reason.PROJECTION_REFUSED,
)


class BindingConsumer(Model):
    kind: str | None = None
    """Its kind, normally ServiceAccount."""
    name: str | None = None
    """Its name."""
    namespace: str | None = None
    """Must be the project, which is the default."""


class SecretDelivery(Model):
    mode: Literal["DataPlaneLocalSecret"] = "DataPlaneLocalSecret"
    """How the credential arrives."""
    secret_name: str | None = Field(None, max_length=MAX_NAME_LENGTH, pattern=DNS_SUBDOMAIN)
    """The Secret to write. Default: the binding's name."""
    endpoint_name: str | None = None
    """The endpoint whose address goes in the Secret. Default: the login's own, or the first."""


class BindingSpec(Model):
    service_ref: Annotated[NameRef, IMMUTABLE]
    """The ManagedService."""
    service_uid: Annotated[str | None, IMMUTABLE] = Field(None, max_length=64)
    """Its UID. Absent: the binding keeps to the first service that it finds by that name."""
    role: Annotated[str, IMMUTABLE] = Field(min_length=1, max_length=80)
    """Which login: one of the service's `status.credentials`, such as `owner`."""
    consumer: BindingConsumer = Field(default_factory=BindingConsumer)
    """Who uses the Secret. For the record only: it grants nothing."""
    delivery: SecretDelivery = Field(default_factory=SecretDelivery)
    """Where the credential goes."""
    parameters: Annotated[FreeForm | None, IMMUTABLE] = None
    """For the service's broker. A service that has none takes no parameters."""
    secret_transforms: list[SecretTransform] = Field([], max_length=MAX_TRANSFORMS)
    """Changes to the Secret's keys, made in this order."""
    workload: Workload | None = None
    """Mounts the Secret in this workload, which must be labelled
    `chandlery.internal/bindable=true`."""


class ResolvedService(Model):
    name: str
    """The service's name."""
    uid: str
    """Its UID."""


class SecretRef(Model):
    name: str
    """The Secret's name."""
    namespace: str
    """Its namespace."""


class BindingStatus(ConditionedStatus):
    service_ref: ResolvedService | None = None
    """The service that this binding keeps to."""
    secret_ref: SecretRef | None = None
    """The delivered Secret."""
    credential_version: int | None = None
    """The version of the password in it."""
    workload: WorkloadRef | None = None
    """The workload that has the Secret, or is being given it."""
    brokered: BrokeredStatus | None = None
    """Its counterpart at the service's broker, if it has one."""


class ServiceBinding(Resource):
    """Delivers one of a service's logins as a Secret in the project."""

    API = build_api_type("ServiceBinding", "servicebindings")
    COLUMNS = (
        PrinterColumn("Service", ".spec.serviceRef.name"),
        PrinterColumn("Role", ".spec.role"),
        PrinterColumn("Secret", ".status.secretRef.name"),
        PrinterColumn("Workload", ".status.workload.name", wide=True),
        condition_column("Ready", READY),
        condition_column("Reason", READY, "reason"),
    )

    spec: BindingSpec
    """Which login, and where it goes."""
    status: BindingStatus = Field(default_factory=BindingStatus)
    """Written by the controller."""

    @property
    def secret_name(self) -> str:
        return self.spec.delivery.secret_name or self.name

    @property
    def service_uid(self) -> str | None:
        resolved = self.status.service_ref
        return self.spec.service_uid or (resolved.uid if resolved else None)

    @property
    def belongs_to_user(self) -> bool:
        """Whether the controller made it, for a ServiceUser."""
        return Label.USER_UID in self.metadata.labels

    @property
    def delivered(self) -> bool:
        ready = self.status.condition(READY)
        return ready is not None and (ready.status == "True" or ready.reason in _WORKLOAD_REASONS)
