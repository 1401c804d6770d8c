"""The ServiceOffering kind: the view of a plan that a project's members can read."""

from pydantic import Field

from chandlery.contract.kinds.change_freeze import ChangeFreezePeriod
from chandlery.contract.kinds.common import DeletionPolicy, OperationType, PlacementMode
from chandlery.contract.meta import (
    ConditionedStatus,
    FreeForm,
    Model,
    PrinterColumn,
    Resource,
    build_api_type,
)


class OfferingSpec(Model):
    pass


class OfferedPlan(Model):
    name: str
    """The plan's name."""
    last_projected_revision: str
    """The plan's revision that this offering describes."""


class OfferedClass(Model):
    name: str
    """The class's name."""
    family: str
    """The class's engine family."""


class OfferedCapabilities(Model):
    ha: bool
    """Whether a replica takes over automatically when the primary is lost."""
    synchronous_standbys: int
    """How many replicas hold each commit before it is acknowledged."""
    pitr: bool
    """Whether a service can be recovered to a point in time."""


class OfferedOperationType(Model):
    type: OperationType
    """The operation's type."""
    requires_approval: bool
    """Whether a provider must approve operations of this type."""


class OfferedLimits(Model):
    services_per_project: int
    """How many services of this plan a project may have."""


class OfferingStatus(ConditionedStatus):
    projection_format: int = 1
    """The version of this status's format."""
    plan: OfferedPlan | None = None
    """The plan that this offering describes."""
    class_: OfferedClass | None = None
    """The plan's class."""
    description: str = ""
    """A one-line description of the plan."""
    engine_versions: list[str] = []
    """The versions that a new service may ask for. The first is the default."""
    defaults: FreeForm = {}
    """The default sizes: `perInstance.{cpu,memory,storage}`, and either `instances` or `shards` and
    `replicasPerShard`."""
    constraints: FreeForm = {}
    """The allowed range of each size in `defaults`, as `{min, max}`. If they are equal, the size is
    fixed."""
    capabilities: OfferedCapabilities | None = None
    """The plan's high availability and recovery features."""
    placement_modes: list[PlacementMode] = []
    """The placement modes that a service may name."""
    connectivity_classes: list[str] = []
    """The connectivity classes that a service may name."""
    deletion_policies: list[DeletionPolicy] = []
    """The deletion policies that a service may name."""
    backup: FreeForm | None = None
    """The backup defaults and limits: `retentionDays.{min,max,default}`, `schedule` and
    `minScheduleIntervalMinutes`. Absent if the plan has no backups."""
    operations: list[OfferedOperationType] = []
    """The operations that can be requested."""
    limits: OfferedLimits | None = None
    """The plan's quota for this project. Absent if there is none."""
    change_freezes: list[ChangeFreezePeriod] | None = None
    """The periods in which no disruptive operation starts in this project, if there are any."""
    create_example: str = ""
    """An example ManagedService manifest, in YAML, that can be applied unchanged."""


class ServiceOffering(Resource):
    """A read-only view of a plan that this project can use. It is named after the plan."""

    API = build_api_type("ServiceOffering", "serviceofferings")
    SHORT_NAMES = ("so",)
    COLUMNS = (
        PrinterColumn("Class", ".status.class.name"),
        PrinterColumn("Version", ".status.engineVersions[0]"),
        PrinterColumn("Description", ".status.description"),
    )

    spec: OfferingSpec = Field(default_factory=OfferingSpec)
    """Always empty. The offering is described in `status`."""
    status: OfferingStatus = Field(default_factory=OfferingStatus)
    """The plan's defaults, limits and operations, written by the controller."""
