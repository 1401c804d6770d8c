"""The TenantTemplate kind: the objects to create for each customer of a registry."""

from enum import StrEnum
from typing import Annotated, Literal

from pydantic import Field

from chandlery.contract.meta import (
    IMMUTABLE,
    ApiType,
    ConditionedStatus,
    FreeForm,
    Model,
    PrinterColumn,
    Resource,
    cel_rules,
    condition_column,
)
from chandlery.contract.names import MAX_LABEL_LENGTH, TENANTS_API

VALID, APPLIED = "Valid", "Applied"


class EntryDeletionPolicy(StrEnum):
    DELETE = "Delete"
    RETAIN = "Retain"


class TemplateEntry(Model):
    id: str = Field(min_length=1, max_length=63)
    """The entry's ID, which must be unique across all of the template's lists."""
    spec: FreeForm
    """The object's manifest, with `apiVersion` and `kind`. Each string in it is a Go template."""
    name_template: str | None = None
    """A Go template for the object's name. Default: the name in `spec`."""
    target_namespace: str | None = None
    """A Go template for the object's namespace. Default: the Tenant's namespace."""
    labels_template: dict[str, str] | None = None
    """The object's labels, with Go templates as values. They replace the labels in `spec`."""
    annotations_template: dict[str, str] | None = None
    """The object's annotations, with Go templates as values. They replace those in `spec`."""
    depend_ids: list[str] = Field([], max_length=20)
    """The IDs of the entries that must be ready before this one is applied."""
    creation_policy: Literal["WhenNeeded", "Once"] = "WhenNeeded"
    """`WhenNeeded` keeps the object up to date. `Once` creates it when it is missing, and never
    changes it."""
    deletion_policy: EntryDeletionPolicy = EntryDeletionPolicy.DELETE
    """Whether the object is deleted or retained when its Tenant, or this entry, is removed."""
    conflict_policy: Literal["Stuck", "Force"] = "Stuck"
    """What to do when someone else owns the object or some of its fields: `Stuck` reports the
    conflict, and `Force` takes ownership. Only for the patch strategy `apply`."""
    patch_strategy: Literal["apply", "merge", "replace"] = "apply"
    """How the object is updated: by server-side apply, a JSON merge patch, or a full replacement.
    """
    wait_for_ready: bool = True
    """If false, the object counts as ready as soon as it is applied."""
    timeout_seconds: int = Field(300, ge=1, le=3600)
    """How many seconds the object may be unready. After that it counts as failed until it is ready.
    """
    ignore_fields: list[str] = Field([], max_length=20)
    """JSONPaths of fields that are set only at creation, such as `$.spec.replicas`."""


class TemplateEntries(Model):
    service_accounts: list[TemplateEntry] = []
    """The ServiceAccounts to create."""
    deployments: list[TemplateEntry] = []
    """The Deployments to create."""
    stateful_sets: list[TemplateEntry] = []
    """The StatefulSets to create."""
    daemon_sets: list[TemplateEntry] = []
    """The DaemonSets to create."""
    services: list[TemplateEntry] = []
    """The Services to create."""
    ingresses: list[TemplateEntry] = []
    """The Ingresses to create."""
    config_maps: list[TemplateEntry] = []
    """The ConfigMaps to create."""
    secrets: list[TemplateEntry] = []
    """The Secrets to create."""
    persistent_volume_claims: list[TemplateEntry] = []
    """The PersistentVolumeClaims to create."""
    jobs: list[TemplateEntry] = []
    """The Jobs to create."""
    cron_jobs: list[TemplateEntry] = []
    """The CronJobs to create."""
    pod_disruption_budgets: list[TemplateEntry] = []
    """The PodDisruptionBudgets to create."""
    network_policies: list[TemplateEntry] = []
    """The NetworkPolicies to create."""
    horizontal_pod_autoscalers: list[TemplateEntry] = []
    """The HorizontalPodAutoscalers to create."""
    namespaces: list[TemplateEntry] = []
    """The Namespaces to create."""
    manifests: list[TemplateEntry] = []
    """Objects of any kind to create."""

    @property
    def entries(self) -> list[TemplateEntry]:
        return [entry for name in TemplateEntries.model_fields for entry in getattr(self, name)]


class TemplateSpec(TemplateEntries):
    registry_id: Annotated[str, IMMUTABLE] = Field(alias="registryId", min_length=1, max_length=63)
    """The name of the TenantRegistry, which must be in the same project."""


class TemplateStatus(ConditionedStatus):
    observed_generation: int = 0
    """The `metadata.generation` that was last validated."""
    total_tenants: int = 0
    """The number of Tenants created from this template."""
    ready_tenants: int = 0
    """The number of this template's Tenants that are `Ready`."""


class TenantTemplate(Resource):
    """The objects that each active row of a registry gets."""

    model_config = cel_rules(
        (
            f"size(self.metadata.name) <= {MAX_LABEL_LENGTH - 2}",
            f"a template's name has at most {MAX_LABEL_LENGTH - 2} characters",
        )
    )
    API = ApiType(TENANTS_API, "TenantTemplate", "tenanttemplates")
    COLUMNS = (
        PrinterColumn("Registry", ".spec.registryId"),
        PrinterColumn("Tenants", ".status.totalTenants", "integer"),
        PrinterColumn("Ready", ".status.readyTenants", "integer"),
        condition_column("Valid", VALID),
    )

    spec: TemplateSpec
    """The registry, and the objects to create for each of its active rows."""
    status: TemplateStatus = Field(default_factory=TemplateStatus)
    """The template's state, written by the controller. While the template is not `Valid`, its
    Tenants are left unchanged."""
