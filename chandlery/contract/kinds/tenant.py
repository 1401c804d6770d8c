"""The Tenant kind: the objects that one template creates for one row of a registry."""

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
    """The ID of the registry's row that this Tenant was created for."""
    template_ref: str
    """The TenantTemplate's name. The entries here have their names, labels and annotations already
    rendered. Their bodies are rendered when they are applied."""
    registry_id: str | None = Field(None, alias="registryId")
    """The TenantRegistry's name."""


class TenantResourceState(StrEnum):
    WAITING = "Waiting"
    PROGRESSING = "Progressing"
    READY = "Ready"
    FAILED = "Failed"
    CONFLICTED = "Conflicted"
    REMOVING = "Removing"


class TenantResource(Model):
    id: str
    """The `id` of the template entry that defines the object."""
    api_version: str
    """The object's API version."""
    kind: str
    """The object's kind."""
    namespace: str = ""
    """The object's namespace. Empty for a cluster-scoped kind."""
    name: str = ""
    """The object's name. Empty if its entry could not be rendered."""
    deletion_policy: EntryDeletionPolicy
    """Whether the object is deleted or retained when its Tenant or its entry is removed."""
    state: TenantResourceState = TenantResourceState.WAITING
    """The object's state."""
    message: str = ""
    """Why the object is in its current state."""
    applied: bool = False
    """Whether the object has been written to the API server."""
    since: datetime | None = None
    """When the object became unready, or started failing."""

    @property
    def identity(self) -> tuple[str, str, str, str]:
        """Identifies the object by API group, kind, namespace and name, in any API version."""
        return self.api_version.rpartition("/")[0], self.kind, self.namespace, self.name

    @property
    def key(self) -> str:
        return f"{self.kind}/{self.namespace}/{self.name}@{self.id}"


class TenantStatus(ConditionedStatus):
    observed_generation: int = 0
    """The `metadata.generation` that was last applied."""
    desired_resources: int = 0
    """The number of objects that the Tenant should have."""
    ready_resources: int = 0
    """The number of the Tenant's objects that are ready."""
    failed_resources: int = 0
    """The number of the Tenant's objects that have failed or are in conflict."""
    applied_resources: list[str] = []
    """The objects that have been applied, each as `Kind/namespace/name@id`."""
    resources: list[TenantResource] = []
    """The state of each object, in the order of applying. Includes objects being removed."""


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
    """The objects that the Tenant should have, written by the controller."""
    status: TenantStatus = Field(default_factory=TenantStatus)
    """The state of the Tenant's objects, written by the controller."""

    @property
    def registry(self) -> str:
        return self.metadata.labels.get(TenantKey.REGISTRY) or self.spec.registry_id or ""
