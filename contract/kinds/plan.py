from pydantic import Field

from contract.kinds.common import DeletionPolicy, OperationType, PlacementMode, Window
from contract.meta import Column, Model, NameRef, Quantity, Resource, cel, our_type
from contract.names import Annotation


class ComputeBounds(Model):
    min_cpu: Quantity
    """The least CPU per member."""
    max_cpu: Quantity
    """The most CPU per member."""
    min_memory: Quantity
    """The least memory per member."""
    max_memory: Quantity
    """The most memory per member."""


class Capacity(Model):
    cpu: Quantity
    """Default CPU per member."""
    memory: Quantity
    """Default memory per member."""
    storage: Quantity
    """Default storage per member."""
    max_storage: Quantity | None = None
    """The most storage per member. Absent: the default is also the ceiling."""
    compute_bounds: ComputeBounds | None = None
    """What a tenant may choose. Absent: only the defaults are valid."""


class PlanTopology(Model):
    model_config = cel(
        (
            "self.minInstances <= self.defaultInstances"
            " && self.defaultInstances <= self.maxInstances",
            "defaultInstances must lie between minInstances and maxInstances",
        ),
        (
            "self.synchronousStandbys < self.minInstances",
            "minInstances must leave room for a primary and every synchronous standby",
        ),
    )

    min_instances: int = Field(1, ge=1, le=9)
    """The fewest members."""
    max_instances: int = Field(1, ge=1, le=9)
    """The most members."""
    default_instances: int = Field(1, ge=1, le=9)
    """Members when the service names no number."""
    ha: bool = False
    """Whether a replica takes over by itself when the primary is lost."""
    synchronous_standbys: int = Field(0, ge=0, le=8)
    """How many replicas must hold a commit before it is acknowledged."""


class PlanOperations(Model):
    allowed: list[OperationType] = []
    """The operation types that tenants may request."""
    auto_approve: list[OperationType] = []
    """Those of them that need no provider's approval."""
    approval_timeout_hours: int = Field(168, ge=1, le=8760)
    """How long a request waits for a decision before it is rejected."""


class PlanBackup(Model):
    enabled: bool = False
    """Whether services of this plan can be backed up."""
    schedule: str | None = Field(None, max_length=120)
    """Five-field cron, in UTC. Absent: backups are taken on request only."""
    retention_days: int = Field(7, ge=1, le=3650)
    """How long each backup is kept."""


class PlanSpec(Model):
    class_ref: NameRef
    """The ManagedServiceClass that this plan sizes."""
    revision: str = Field(min_length=1, max_length=63)
    """Change it whenever anything else changes. A service keeps the revision it began with."""
    description: str = Field("", max_length=300)
    """One line for the plan's card."""
    disabled: bool = False
    """Takes no new services. Existing ones, and their operations, go on."""
    engine_version: str = Field(min_length=1, max_length=32)
    """The version that new services run: a line ("17") or a release ("17.10")."""
    capacity: Capacity
    """Each member's size."""
    topology: PlanTopology = Field(default_factory=PlanTopology)
    """How many members, and how they replicate."""
    operations: PlanOperations = Field(default_factory=PlanOperations)
    """What tenants may ask for, and what needs approval."""
    maintenance: Window | None = None
    """When operations that ask for `NextPlanWindow` run."""
    backup: PlanBackup = Field(default_factory=PlanBackup)
    """Backups and how long they are kept."""
    allowed_placement_modes: list[PlacementMode] = Field(min_length=1)
    """The placement modes that a service may name."""
    allowed_connectivity_classes: list[str] = Field(min_length=1)
    """The connectivity classes that a service may name."""
    allowed_deletion_policies: list[DeletionPolicy] = Field(min_length=1)
    """The deletion policies that a service may name."""
    max_instances_per_project: int = Field(0, ge=0)
    """Services (not members) of this plan in one project. 0 means unlimited."""


class ManagedServicePlan(Resource):
    """What a provider offers: the sizes, limits and operations of services of one class."""

    API = our_type("ManagedServicePlan", "managedserviceplans", namespaced=False)
    COLUMNS = (
        Column("Class", ".spec.classRef.name"),
        Column("Version", ".spec.engineVersion"),
        Column("Members", ".spec.topology.defaultInstances", "integer"),
        Column("Revision", ".spec.revision"),
        Column("Disabled", ".spec.disabled", "boolean"),
    )

    spec: PlanSpec
    """The offer."""

    @property
    def published(self) -> bool:
        return self.annotation(Annotation.CONSOLE) == "enabled"
