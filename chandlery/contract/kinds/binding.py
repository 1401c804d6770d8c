"""The ServiceBinding kind, which delivers a service's credentials as a Secret."""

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
    """The consumer's kind, normally ServiceAccount."""
    name: str | None = None
    """The consumer's name."""
    namespace: str | None = None
    """The consumer's namespace. It must be the project's, which is the default."""


class SecretDelivery(Model):
    mode: Literal["DataPlaneLocalSecret"] = "DataPlaneLocalSecret"
    """How the credentials are delivered. The only mode writes a Secret in the project."""
    secret_name: str | None = Field(None, max_length=MAX_NAME_LENGTH, pattern=DNS_SUBDOMAIN)
    """The name of the Secret to write. Default: the binding's name."""
    endpoint_name: str | None = None
    """The endpoint whose address goes in the Secret. Default: the login's default endpoint, or else
    the service's first."""


class BindingSpec(Model):
    service_ref: Annotated[NameRef, IMMUTABLE]
    """The ManagedService whose credentials are delivered."""
    service_uid: Annotated[str | None, IMMUTABLE] = Field(None, max_length=64)
    """The service's UID. If absent, the binding stays tied to the first service that it finds with
    that name."""
    role: Annotated[str, IMMUTABLE] = Field(min_length=1, max_length=80)
    """The login to deliver: a role in the service's `status.credentials`, such as `owner`."""
    consumer: BindingConsumer = Field(default_factory=BindingConsumer)
    """Who uses the Secret. This is informational and grants no access."""
    delivery: SecretDelivery = Field(default_factory=SecretDelivery)
    """The Secret to write, and the endpoint that it points to."""
    parameters: Annotated[FreeForm | None, IMMUTABLE] = None
    """Binding parameters for the service's broker. Only brokered services take them."""
    secret_transforms: list[SecretTransform] = Field([], max_length=MAX_TRANSFORMS)
    """Changes to the Secret's keys, applied in order."""
    workload: Workload | None = None
    """The workload in which to mount the Secret. It must have the label
    `chandlery.internal/bindable=true`."""


class ResolvedService(Model):
    name: str
    """The service's name."""
    uid: str
    """The service's UID."""


class SecretRef(Model):
    name: str
    """The Secret's name."""
    namespace: str
    """The Secret's namespace."""


class BindingStatus(ConditionedStatus):
    service_ref: ResolvedService | None = None
    """The service that this binding is tied to."""
    secret_ref: SecretRef | None = None
    """The delivered Secret."""
    credential_version: int | None = None
    """The version of the password in the Secret. It increases with each rotation."""
    workload: WorkloadRef | None = None
    """The workload in which the Secret is mounted, or is being mounted."""
    brokered: BrokeredStatus | None = None
    """The state of the binding at the broker. Only for a brokered service."""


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
    """The login to deliver, and where to deliver it."""
    status: BindingStatus = Field(default_factory=BindingStatus)
    """The binding's state, written by the controller."""

    @property
    def secret_name(self) -> str:
        return self.spec.delivery.secret_name or self.name

    @property
    def service_uid(self) -> str | None:
        resolved = self.status.service_ref
        return self.spec.service_uid or (resolved.uid if resolved else None)

    @property
    def belongs_to_user(self) -> bool:
        """Whether the controller created this binding for a ServiceUser."""
        return Label.USER_UID in self.metadata.labels

    @property
    def delivered(self) -> bool:
        ready = self.status.condition(READY)
        return ready is not None and (ready.status == "True" or ready.reason in _WORKLOAD_REASONS)
