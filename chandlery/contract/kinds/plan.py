from enum import StrEnum
from typing import Annotated, Literal

from pydantic import Field

from chandlery.contract.kinds.common import (
    DeletionPolicy,
    InUseStatus,
    Isolation,
    Meter,
    OperationType,
    PlacementMode,
    Window,
)
from chandlery.contract.meta import (
    Model,
    NameRef,
    PrinterColumn,
    Quantity,
    Resource,
    build_api_type,
    condition_column,
)
from chandlery.contract.names import Annotation

READY = "Ready"
Rate = Annotated[str, Field(pattern=r"^[0-9]{1,9}(\.[0-9]{1,9})?$")]


class ComputeBounds(Model):
    min_cpu: Quantity
    """The least CPU per member."""
    max_cpu: Quantity
    """The most CPU per member."""
    min_memory: Quantity
    """The least memory per member."""
    max_memory: Quantity
    """The most memory per member."""


class PlanCapacity(Model):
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
    storage_class: str | None = Field(None, min_length=1, max_length=253)
    """The default storage class, by name. Give this or `storageRole`."""
    storage_role: Literal["database", "database-ha"] | None = None
    """The default storage class, as the data plane maps this role. With neither: `database`."""
    allowed_storage_classes: list[str] = []
    """Further classes that a tenant may choose."""
    storage_allocation_mode: Literal["Volume", "UnrestrictedLocal"] = "Volume"
    """`Volume` grows storage only where the plane can resize volumes; `UnrestrictedLocal` just
    books the larger size."""
    allocation_protocol: Literal["v1"] | None = None
    """`Resize` and `RestoreInPlace` are refused without it."""


class PlanTopology(Model):
    min_instances: int | None = Field(None, ge=1, le=9)
    """The fewest members. Absent: 1."""
    default_instances: int | None = Field(None, ge=1, le=9)
    """Members when the service names no number. Absent: the fewest."""
    max_instances: int | None = Field(None, ge=1, le=9)
    """The most members. Absent: the default."""
    min_shards: int | None = Field(None, ge=1, le=64)
    """The fewest shards. A plan counts in instances or in shards, as its family does."""
    default_shards: int | None = Field(None, ge=1, le=64)
    """Shards when the service names no number."""
    max_shards: int | None = Field(None, ge=1, le=64)
    """The most shards."""
    min_replicas_per_shard: int | None = Field(None, ge=1, le=9)
    """The fewest copies of each shard."""
    default_replicas_per_shard: int | None = Field(None, ge=1, le=9)
    """Copies when the service names no number."""
    max_replicas_per_shard: int | None = Field(None, ge=1, le=9)
    """The most copies of each shard."""
    max_query_nodes: int = Field(0, ge=0, le=9)
    """The most read-only copies that a tenant may add to each shard. No meter counts them."""
    ha: bool = False
    """Whether a replica takes over by itself when the primary is lost."""
    synchronous_standbys: int = Field(0, ge=0, le=8)
    """How many replicas must hold a commit before it is acknowledged."""
    durability: Literal["required", "preferred"] = "required"
    """With no synchronous replica left, `required` makes writes wait and `preferred` goes on."""

    def min_default_max(self, dimension: str) -> tuple[int, int, int] | None:
        """The least, the default and the most of one dimension, if the plan speaks of it."""
        least, default, most = (
            getattr(self, f"{end}_{dimension}") for end in ("min", "default", "max")
        )
        if not (least or default or most):
            return None
        return least or 1, default or least or 1, most or default or least

    @property
    def sharded(self) -> bool:
        return bool(self.min_default_max("shards") or self.min_default_max("replicas_per_shard"))

    @property
    def controllers(self) -> int:
        """In a family whose members are governed by a quorum of others."""
        return 3 if self.ha else 1

    @property
    def default_copies(self) -> int:
        """How many members hold each piece of data, by default."""
        span = self.min_default_max("replicas_per_shard" if self.sharded else "instances")
        return span[1] if span else 1


class PlanOperations(Model):
    allowed: list[OperationType] = []
    """The operation types that tenants may request."""
    auto_approve: list[OperationType] = []
    """Those of them that need no provider's approval."""
    approval_timeout_hours: int = Field(168, ge=1, le=8760)
    """How long a request waits for a decision before it is rejected."""
    declarative_changes: bool = False
    """Whether a service's `engineVersion` may be edited, which requests the upgrade."""


class ObjectStoreSource(StrEnum):
    PLANE = "Plane"
    PROJECT_BUCKET_CLAIM = "ProjectBucketClaim"


class PlanBackup(Model):
    enabled: bool = False
    """Whether services of this plan can be backed up."""
    schedule: str | None = Field(None, max_length=120)
    """The default schedule: five-field cron, in UTC. Absent: on request only."""
    retention_days: int = Field(7, ge=1, le=3650)
    """How long each backup is kept, by default."""
    min_retention_days: int = Field(1, ge=1, le=3650)
    """The shortest retention that a tenant may choose."""
    max_retention_days: int = Field(365, ge=1, le=3650)
    """The longest retention that a tenant may choose."""
    min_schedule_interval_minutes: int = Field(60, ge=1)
    """The least time that a schedule must leave between two backups."""
    drill_schedule: str | None = Field(None, max_length=120)
    """When the newest backup is restored as a trial: cron, in UTC. Absent: on request only."""
    pitr: bool = False
    """Advertises point-in-time recovery, where the data plane has it."""
    object_store_source: ObjectStoreSource = ObjectStoreSource.PLANE
    """Where backups go. `ProjectBucketClaim` needs a plane with `projectObjectStore`."""
    object_bucket_claim_name: str | None = None
    """The claim in each project. `ProjectBucketClaim` needs it."""
    object_store_endpoint: str | None = None
    """That bucket's HTTPS endpoint. `ProjectBucketClaim` needs it."""
    allowed_custom_endpoints: list[str] = []
    """Stores that a tenant may name in `parameters.backup.store`."""


class PlanGateway(Model):
    listener: str = Field(min_length=1)
    """The Gateway's listener."""
    port: int = Field(ge=1, le=65535)
    """Its port."""
    dns_suffix: str = Field(min_length=1)
    """The domain under which services get their host names."""


class PlanExposure(Model):
    allow_public_load_balancer: bool = False
    """Whether a tenant may ask for `parameters.expose.type: loadbalancer`."""
    gateway: PlanGateway | None = None
    """When present, a tenant may ask for `parameters.expose.type: gateway`."""


class PlanCredentials(Model):
    allow_existing_users: bool = False
    """Whether logins that a tenant made may have their passwords rotated."""
    allow_break_glass: bool = False
    """Whether a tenant may ask for superuser access."""


class PlanSupport(Model):
    tier: str = Field("", max_length=63)
    """The level of support, in a word or two."""
    responsibility_text: str = Field("", max_length=2000)
    """Who is responsible for what."""


class Pricing(Model):
    currency: str = Field(pattern=r"^[A-Z]{3}$")
    """An ISO 4217 code, such as EUR."""
    rates: dict[str, Rate]
    """The price of one unit of each meter, as a quoted decimal."""


class PlanSpec(Model):
    class_ref: NameRef
    """The ManagedServiceClass that this plan sizes."""
    revision: str = Field(min_length=1, max_length=63, pattern=r"^[A-Za-z0-9._+-]+$")
    """Change it whenever anything else changes. A service keeps the revision it began with."""
    description: str = Field("", max_length=300)
    """One line for the plan's card."""
    disabled: bool = False
    """Takes no new services. Existing ones, and their operations, go on."""
    engine_version: str = Field(max_length=32, pattern=r"^[0-9]+(\.[0-9]+)*$")
    """The version that new services run: a line ("17") or a release ("17.10")."""
    allowed_images: list[str] = []
    """The images to which services may be upgraded. Each tag names a release; a new service takes
    the newest of its line, or another of them that it asks for."""
    capacity: PlanCapacity
    """Each member's size."""
    topology: PlanTopology = Field(default_factory=PlanTopology)
    """How many members, and how they replicate."""
    operations: PlanOperations = Field(default_factory=PlanOperations)
    """What tenants may ask for, and what needs approval."""
    maintenance: Window | None = None
    """When operations that ask for `NextPlanWindow` run."""
    backup: PlanBackup = Field(default_factory=PlanBackup)
    """Backups, and what tenants may change about them."""
    exposure: PlanExposure = Field(default_factory=PlanExposure)
    """How services may be reached from outside."""
    credentials: PlanCredentials = Field(default_factory=PlanCredentials)
    """Logins beyond the family's own."""
    allowed_placement_modes: list[PlacementMode] = Field(min_length=1)
    """The placement modes that a service may name."""
    allowed_connectivity_classes: list[str] = Field(min_length=1)
    """The connectivity classes that a service may name."""
    allowed_deletion_policies: list[DeletionPolicy] = Field(min_length=1)
    """The deletion policies that a service may name."""
    min_isolation: Isolation = Isolation.NAMESPACE_SHARED_NODES
    """The least isolation that the data plane must give."""
    required_capabilities: list[str] = []
    """What else the data plane must be able to do."""
    max_instances_per_project: int = Field(0, ge=0)
    """Services (not members) of this plan in one project, retained engines too. 0 is unlimited."""
    support: PlanSupport = Field(default_factory=PlanSupport)
    """Shown to tenants on the plan's page."""
    meters: list[Meter] = []
    """What is measured, for the usage report."""
    pricing: Pricing | None = None
    """Prices for those meters. With it, tenants see monthly estimates and costs."""


class PlanStatus(InUseStatus):
    retained_engines: dict[str, int] = {}
    """Engines kept by `Retain`, by project. They count against quotas."""


class ManagedServicePlan(Resource):
    """What a provider offers: the sizes, limits and operations of services of one class."""

    API = build_api_type("ManagedServicePlan", "managedserviceplans", namespaced=False)
    COLUMNS = (
        PrinterColumn("Class", ".spec.classRef.name"),
        PrinterColumn("Version", ".spec.engineVersion"),
        PrinterColumn("Revision", ".spec.revision"),
        PrinterColumn("Services", ".status.services", "integer"),
        condition_column("Ready", READY),
        condition_column("Reason", READY, "reason"),
    )

    spec: PlanSpec
    """The offer."""
    status: PlanStatus = Field(default_factory=PlanStatus)
    """Written by the controller. `Ready` says whether the plan can be used."""

    @property
    def published(self) -> bool:
        return self.annotation(Annotation.CONSOLE) == "enabled"
