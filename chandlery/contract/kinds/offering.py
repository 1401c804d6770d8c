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
    """The revision that this offering describes."""


class OfferedClass(Model):
    name: str
    """The class's name."""
    family: str
    """Its engine family."""


class OfferedCapabilities(Model):
    ha: bool
    """Whether a replica takes over by itself."""
    synchronous_standbys: int
    """How many replicas hold each commit before it is acknowledged."""
    pitr: bool
    """Whether a service can be recovered to a point in time."""


class OfferedOperationType(Model):
    type: OperationType
    """The operation's type."""
    requires_approval: bool
    """Whether a provider must approve it."""


class OfferedLimits(Model):
    services_per_project: int
    """How many services of this plan a project may have."""


class OfferingStatus(ConditionedStatus):
    projection_format: int = 1
    """The version of this layout."""
    plan: OfferedPlan | None = None
    """The plan."""
    class_: OfferedClass | None = None
    """Its class."""
    description: str = ""
    """The plan in one line."""
    engine_versions: list[str] = []
    """The versions that a new service may ask for. The first is the default."""
    defaults: FreeForm = {}
    """`perInstance.{cpu,memory,storage}`, with `instances`, or `shards` and `replicasPerShard`."""
    constraints: FreeForm = {}
    """The same keys, each as `{min, max}`. Equal ends mean that it is fixed."""
    capabilities: OfferedCapabilities | None = None
    """What services of this plan survive."""
    placement_modes: list[PlacementMode] = []
    """The placement modes that a service may name."""
    connectivity_classes: list[str] = []
    """The connectivity classes that a service may name."""
    deletion_policies: list[DeletionPolicy] = []
    """The deletion policies that a service may name."""
    backup: FreeForm | None = None
    """`retentionDays.{min,max,default}`, `schedule`, `minScheduleIntervalMinutes`. Absent: none."""
    operations: list[OfferedOperationType] = []
    """The operations that can be requested."""
    limits: OfferedLimits | None = None
    """Absent when there are none."""
    change_freezes: list[ChangeFreezePeriod] | None = None
    """The periods in which no disruptive operation starts in this project, if there are any."""
    create_example: str = ""
    """A manifest that applies as it is."""


class ServiceOffering(Resource):
    """A plan that this project can use, as its members may read it. It is named after the plan."""

    API = build_api_type("ServiceOffering", "serviceofferings")
    SHORT_NAMES = ("so",)
    COLUMNS = (
        PrinterColumn("Class", ".status.class.name"),
        PrinterColumn("Version", ".status.engineVersions[0]"),
        PrinterColumn("Description", ".status.description"),
    )

    spec: OfferingSpec = Field(default_factory=OfferingSpec)
    """Empty."""
    status: OfferingStatus = Field(default_factory=OfferingStatus)
    """Written by the controller."""
