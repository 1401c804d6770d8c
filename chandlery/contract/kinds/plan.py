"""The ManagedServicePlan kind: the sizes, limits and operations that a provider offers."""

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
    """The minimum CPU per member, such as `500m`."""
    max_cpu: Quantity
    """The maximum CPU per member, such as `4`."""
    min_memory: Quantity
    """The minimum memory per member, such as `1Gi`."""
    max_memory: Quantity
    """The maximum memory per member, such as `16Gi`."""


class PlanCapacity(Model):
    cpu: Quantity
    """The default CPU per member, such as `500m` or `2`."""
    memory: Quantity
    """The default memory per member, such as `2Gi`."""
    storage: Quantity
    """The default storage per member, such as `20Gi`."""
    max_storage: Quantity | None = None
    """The maximum storage per member. Default: the value of `storage`."""
    compute_bounds: ComputeBounds | None = None
    """The range of CPU and memory that a tenant may choose. If absent, both are fixed at the
    defaults."""
    storage_class: str | None = Field(None, min_length=1, max_length=253)
    """The default storage class, by name. Give this or `storageRole`."""
    storage_role: Literal["database", "database-ha"] | None = None
    """The role that the data plane maps to the default storage class. If neither this nor
    `storageClass` is set, the role is `database`."""
    allowed_storage_classes: list[str] = []
    """Other storage classes that a tenant may choose."""
    storage_allocation_mode: Literal["Volume", "UnrestrictedLocal"] = "Volume"
    """How storage is expanded. `Volume` needs a plane that can resize volumes. `UnrestrictedLocal`
    only reserves the larger size."""
    allocation_protocol: Literal["v1"] | None = None
    """Must be `v1` for the plan to allow `Resize` and `RestoreInPlace`."""


class PlanTopology(Model):
    min_instances: int | None = Field(None, ge=1, le=9)
    """The minimum number of members. Default: 1."""
    default_instances: int | None = Field(None, ge=1, le=9)
    """The number of members if the service specifies none. Default: `minInstances`."""
    max_instances: int | None = Field(None, ge=1, le=9)
    """The maximum number of members. Default: `defaultInstances`."""
    min_shards: int | None = Field(None, ge=1, le=64)
    """The minimum number of shards. Default: 1. A plan uses either instances or shards, as its
    family does."""
    default_shards: int | None = Field(None, ge=1, le=64)
    """The number of shards if the service specifies none. Default: `minShards`."""
    max_shards: int | None = Field(None, ge=1, le=64)
    """The maximum number of shards. Default: `defaultShards`."""
    min_replicas_per_shard: int | None = Field(None, ge=1, le=9)
    """The minimum number of copies of each shard. Default: 1."""
    default_replicas_per_shard: int | None = Field(None, ge=1, le=9)
    """The copies of each shard if the service specifies none. Default: `minReplicasPerShard`."""
    max_replicas_per_shard: int | None = Field(None, ge=1, le=9)
    """The maximum number of copies of each shard. Default: `defaultReplicasPerShard`."""
    max_query_nodes: int = Field(0, ge=0, le=9)
    """The maximum number of read-only copies that a tenant may add to each shard. They are not
    metered."""
    ha: bool = False
    """Whether a replica takes over automatically when the primary is lost."""
    synchronous_standbys: int = Field(0, ge=0, le=8)
    """How many replicas must hold a commit before it is acknowledged."""
    durability: Literal["required", "preferred"] = "required"
    """What happens when no synchronous replica is left: `required` blocks writes, and `preferred`
    accepts them."""

    def min_default_max(self, dimension: str) -> tuple[int, int, int] | None:
        """Returns a dimension's minimum, default and maximum, or None if the plan sets none of
        them."""
        low, default, high = (
            getattr(self, f"{end}_{dimension}") for end in ("min", "default", "max")
        )
        if not (low or default or high):
            return None
        return low or 1, default or low or 1, high or default or low

    @property
    def sharded(self) -> bool:
        return bool(self.min_default_max("shards") or self.min_default_max("replicas_per_shard"))

    @property
    def controllers(self) -> int:
        """The number of controllers, in a family whose members a separate quorum governs."""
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
    """The types in `allowed` that run without a provider's approval."""
    approval_timeout_hours: int = Field(168, ge=1, le=8760)
    """How many hours a request waits for a decision before it is rejected."""
    declarative_changes: bool = False
    """Whether a service's `engineVersion` may be edited, which requests the upgrade."""


class ObjectStoreSource(StrEnum):
    PLANE = "Plane"
    PROJECT_BUCKET_CLAIM = "ProjectBucketClaim"


class PlanBackup(Model):
    enabled: bool = False
    """Whether services of this plan can be backed up."""
    schedule: str | None = Field(None, max_length=120)
    """The default backup schedule, as five-field cron in UTC. If absent, backups are taken on
    request only."""
    retention_days: int = Field(7, ge=1, le=3650)
    """How many days a backup is retained, unless the service chooses otherwise."""
    min_retention_days: int = Field(1, ge=1, le=3650)
    """The shortest retention that a tenant may choose, in days."""
    max_retention_days: int = Field(365, ge=1, le=3650)
    """The longest retention that a tenant may choose, in days."""
    min_schedule_interval_minutes: int = Field(60, ge=1)
    """The minimum number of minutes that a schedule must leave between two backups."""
    drill_schedule: str | None = Field(None, max_length=120)
    """The schedule of restore drills, which test the newest backup, as five-field cron in UTC. If
    absent, drills run on request only."""
    pitr: bool = False
    """Whether to advertise point-in-time recovery, where the data plane supports it."""
    object_store_source: ObjectStoreSource = ObjectStoreSource.PLANE
    """Where backups are stored. `ProjectBucketClaim` needs a plane with `projectObjectStore`."""
    object_bucket_claim_name: str | None = None
    """The name of the bucket claim in each project. Required with `ProjectBucketClaim`."""
    object_store_endpoint: str | None = None
    """The HTTPS endpoint of the claimed bucket. Required with `ProjectBucketClaim`."""
    allowed_custom_endpoints: list[str] = []
    """The object store endpoints that a tenant may name in `parameters.backup.store`."""


class PlanGateway(Model):
    listener: str = Field(min_length=1)
    """The name of the Gateway's listener."""
    port: int = Field(ge=1, le=65535)
    """The listener's port."""
    dns_suffix: str = Field(min_length=1)
    """The domain under which services get their host names."""


class PlanExposure(Model):
    allow_public_load_balancer: bool = False
    """Whether a tenant may ask for `parameters.expose.type: loadbalancer`."""
    gateway: PlanGateway | None = None
    """When present, a tenant may ask for `parameters.expose.type: gateway`."""


class PlanCredentials(Model):
    allow_existing_users: bool = False
    """Whether logins that a tenant created may have their passwords rotated."""
    allow_break_glass: bool = False
    """Whether a tenant may ask for superuser access."""


class PlanSupport(Model):
    tier: str = Field("", max_length=63)
    """The level of support, in a word or two."""
    responsibility_text: str = Field("", max_length=2000)
    """Text that says what the provider and the tenant are each responsible for."""


class Pricing(Model):
    currency: str = Field(pattern=r"^[A-Z]{3}$")
    """An ISO 4217 code, such as EUR."""
    rates: dict[str, Rate]
    """The price of one unit of each meter, as a quoted decimal."""


class PlanSpec(Model):
    class_ref: NameRef
    """The ManagedServiceClass whose engine this plan offers."""
    revision: str = Field(min_length=1, max_length=63, pattern=r"^[A-Za-z0-9._+-]+$")
    """A label for this version of the spec. Change it whenever any other field changes. A service
    stays pinned to its revision until a provider moves it."""
    description: str = Field("", max_length=300)
    """A one-line description for the plan's card."""
    disabled: bool = False
    """If true, the plan takes no new services. Existing services and their operations continue."""
    engine_version: str = Field(max_length=32, pattern=r"^[0-9]+(\.[0-9]+)*$")
    """The version that new services run: a series (`17`) or a release (`17.10`)."""
    allowed_images: list[str] = []
    """The images to which services may be upgraded. Each tag names a release. A new service gets
    the newest release in its series, unless it asks for another of them."""
    capacity: PlanCapacity
    """The CPU, memory and storage of each member."""
    topology: PlanTopology = Field(default_factory=PlanTopology)
    """The number of members, and how they replicate."""
    operations: PlanOperations = Field(default_factory=PlanOperations)
    """The operations that tenants may request, and which of them need approval."""
    maintenance: Window | None = None
    """The default maintenance window, in which operations with `NextPlanWindow` run."""
    backup: PlanBackup = Field(default_factory=PlanBackup)
    """The backup defaults, and the limits within which tenants may change them."""
    exposure: PlanExposure = Field(default_factory=PlanExposure)
    """How services may be reached from outside."""
    credentials: PlanCredentials = Field(default_factory=PlanCredentials)
    """What tenants may do with logins other than the family's built-in ones."""
    allowed_placement_modes: list[PlacementMode] = Field(min_length=1)
    """The placement modes that a service may name."""
    allowed_connectivity_classes: list[str] = Field(min_length=1)
    """The connectivity classes that a service may name."""
    allowed_deletion_policies: list[DeletionPolicy] = Field(min_length=1)
    """The deletion policies that a service may name."""
    min_isolation: Isolation = Isolation.NAMESPACE_SHARED_NODES
    """The weakest tenant isolation that the data plane may have."""
    required_capabilities: list[str] = []
    """Additional capabilities that the data plane must have."""
    max_instances_per_project: int = Field(0, ge=0)
    """The maximum number of services (not members) of this plan in one project, including retained
    engines. 0 is unlimited."""
    support: PlanSupport = Field(default_factory=PlanSupport)
    """The support terms, shown to tenants on the plan's page."""
    meters: list[Meter] = []
    """The usage meters that are recorded for the usage report."""
    pricing: Pricing | None = None
    """The prices for `meters`. If set, tenants see monthly estimates and costs."""


class PlanStatus(InUseStatus):
    retained_engines: dict[str, int] = {}
    """The number of retained engines of this plan, by project. They count against quotas."""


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
    """The plan's versions, sizes, limits and operations."""
    status: PlanStatus = Field(default_factory=PlanStatus)
    """The plan's state, written by the controller. The `Ready` condition says whether it can be
    used."""

    @property
    def published(self) -> bool:
        return self.annotation(Annotation.CONSOLE) == "enabled"
