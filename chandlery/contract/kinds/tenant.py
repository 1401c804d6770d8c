"""One customer's objects from one template."""

from datetime import datetime
from enum import StrEnum

from pydantic import Field

from chandlery.contract.kinds.tenant_template import EntryDeletionPolicy, TemplateEntries
from chandlery.contract.meta import (
    ApiType,
    ConditionedStatus,
    Model,
    PrinterColumn,
    Resource,
    condition_column,
)
from chandlery.contract.names import TENANTS_API, TenantKey

READY, PROGRESSING, CONFLICTED, DEGRADED = "Ready", "Progressing", "Conflicted", "Degraded"


class TenantSpec(TemplateEntries):
    uid: str
    """The row's ID."""
    template_ref: str
    """The TenantTemplate. Names, labels and annotations are rendered here; bodies when applied."""
    registry_id: str | None = Field(None, alias="registryId")
    """The TenantRegistry."""


class TenantResourceState(StrEnum):
    WAITING = "Waiting"
    PROGRESSING = "Progressing"
    READY = "Ready"
    FAILED = "Failed"
    CONFLICTED = "Conflicted"
    REMOVING = "Removing"


class TenantResource(Model):
    id: str
    """Its entry."""
    api_version: str
    """Its API version."""
    kind: str
    """Its kind."""
    namespace: str = ""
    """Empty for a kind that has none."""
    name: str = ""
    """Empty if its entry could not be rendered."""
    deletion_policy: EntryDeletionPolicy
    """What becomes of it."""
    state: TenantResourceState = TenantResourceState.WAITING
    """Where it stands."""
    message: str = ""
    """Why."""
    applied: bool = False
    """Whether it has been written."""
    since: datetime | None = None
    """Since when it has been unready, or been failing."""

    @property
    def identity(self) -> tuple[str, str, str, str]:
        """Another version of its API is still the same object."""
        return self.api_version.rpartition("/")[0], self.kind, self.namespace, self.name

    @property
    def key(self) -> str:
        return f"{self.kind}/{self.namespace}/{self.name}@{self.id}"


class TenantStatus(ConditionedStatus):
    observed_generation: int = 0
    """The generation that was last applied."""
    desired_resources: int = 0
    """Its entries."""
    ready_resources: int = 0
    """Those that are ready."""
    failed_resources: int = 0
    """Those that have failed, or are in conflict."""
    applied_resources: list[str] = []
    """Each as `Kind/namespace/name@id`."""
    resources: list[TenantResource] = []
    """Each in the order in which it is applied, and those being removed."""


class Tenant(Resource):
    """The objects of one row and one template. Only the controller writes it."""

    API = ApiType(TENANTS_API, "Tenant", "tenants")
    COLUMNS = (
        PrinterColumn("UID", ".spec.uid"),
        PrinterColumn("Template", ".spec.templateRef"),
        PrinterColumn("Ready", ".status.readyResources", "integer"),
        PrinterColumn("Desired", ".status.desiredResources", "integer"),
        PrinterColumn("Failed", ".status.failedResources", "integer"),
        condition_column("Reason", READY, "reason"),
    )

    spec: TenantSpec
    """Written by the controller."""
    status: TenantStatus = Field(default_factory=TenantStatus)
    """Written by the controller."""

    @property
    def registry(self) -> str:
        return self.metadata.labels.get(TenantKey.REGISTRY) or self.spec.registry_id or ""
