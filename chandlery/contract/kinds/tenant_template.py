"""What each customer of a registry gets."""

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
    """Unique across all lists."""
    spec: FreeForm
    """A whole object, with `apiVersion` and `kind`. Each string in it is a Go template."""
    name_template: str | None = None
    """Its name. Default: the one in `spec`."""
    target_namespace: str | None = None
    """Its namespace, as a template. Default: the Tenant's."""
    labels_template: dict[str, str] | None = None
    """Its labels, in place of those in `spec`."""
    annotations_template: dict[str, str] | None = None
    """Its annotations, in place of those in `spec`."""
    depend_ids: list[str] = Field([], max_length=20)
    """The entries that must be ready before it is applied."""
    creation_policy: Literal["WhenNeeded", "Once"] = "WhenNeeded"
    """`Once` makes it when it is missing, and never changes it."""
    deletion_policy: EntryDeletionPolicy = EntryDeletionPolicy.DELETE
    """What becomes of it when its Tenant, or this entry, goes."""
    conflict_policy: Literal["Stuck", "Force"] = "Stuck"
    """`Force` takes fields, or a whole object, that somebody else has set. Only for `apply`."""
    patch_strategy: Literal["apply", "merge", "replace"] = "apply"
    """Server-side apply, a JSON merge patch, or a full update."""
    wait_for_ready: bool = True
    """If false, it counts as ready once it is applied."""
    timeout_seconds: int = Field(300, ge=1, le=3600)
    """After this long unready it counts as failed, until it is ready."""
    ignore_fields: list[str] = Field([], max_length=20)
    """JSONPaths, such as `$.spec.replicas`, of what is set only at creation."""


class TemplateEntries(Model):
    service_accounts: list[TemplateEntry] = []
    """ServiceAccounts."""
    deployments: list[TemplateEntry] = []
    """Deployments."""
    stateful_sets: list[TemplateEntry] = []
    """StatefulSets."""
    daemon_sets: list[TemplateEntry] = []
    """DaemonSets."""
    services: list[TemplateEntry] = []
    """Services."""
    ingresses: list[TemplateEntry] = []
    """Ingresses."""
    config_maps: list[TemplateEntry] = []
    """ConfigMaps."""
    secrets: list[TemplateEntry] = []
    """Secrets."""
    persistent_volume_claims: list[TemplateEntry] = []
    """PersistentVolumeClaims."""
    jobs: list[TemplateEntry] = []
    """Jobs."""
    cron_jobs: list[TemplateEntry] = []
    """CronJobs."""
    pod_disruption_budgets: list[TemplateEntry] = []
    """PodDisruptionBudgets."""
    network_policies: list[TemplateEntry] = []
    """NetworkPolicies."""
    horizontal_pod_autoscalers: list[TemplateEntry] = []
    """HorizontalPodAutoscalers."""
    namespaces: list[TemplateEntry] = []
    """Namespaces."""
    manifests: list[TemplateEntry] = []
    """Objects of any kind."""

    @property
    def entries(self) -> list[TemplateEntry]:
        return [entry for name in TemplateEntries.model_fields for entry in getattr(self, name)]


class TemplateSpec(TemplateEntries):
    registry_id: Annotated[str, IMMUTABLE] = Field(alias="registryId", min_length=1, max_length=63)
    """The TenantRegistry, in the same project."""


class TemplateStatus(ConditionedStatus):
    observed_generation: int = 0
    """The generation that was last judged."""
    total_tenants: int = 0
    """Tenants made from it."""
    ready_tenants: int = 0
    """Those that are `Ready`."""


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
    """Its registry and its objects."""
    status: TemplateStatus = Field(default_factory=TemplateStatus)
    """Written by the controller. While it is not `Valid`, its Tenants stay as they are."""
