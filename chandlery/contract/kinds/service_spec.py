"""What a tenant asks for in a ManagedService."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from chandlery.contract.kinds.common import DeletionPolicy, PlacementMode, Window
from chandlery.contract.meta import IMMUTABLE, FreeForm, Model, NameRef, Quantity, cel_rules


class ClassRef(NameRef):
    kind: Literal["ClusterBrokerClass", "BrokerClass"] | None = None
    """For a broker's offering. It and its plan may then be named as the broker names them."""


class Connectivity(Model):
    class_ref: NameRef
    """The ConnectivityClass."""


class Placement(Model):
    mode: PlacementMode = PlacementMode.TENANT_CLUSTER
    """`ProviderShared` runs the engine on the provider's data plane."""
    data_plane_ref: NameRef | None = None
    """Insists on one ServiceDataPlane."""


class Topology(Model):
    instances: int | None = None
    """The number of members."""
    shards: int | None = None
    """The number of shards, in a family that has them."""
    replicas_per_shard: int | None = None
    """The copies of each shard."""


class Compute(Model):
    cpu: Quantity | None = None
    """CPU per member, such as `500m` or `2`."""
    memory: Quantity | None = None
    """Memory per member, such as `2Gi`."""


class Storage(Model):
    size: Quantity | None = None
    """Storage per member, such as `20Gi`."""
    class_: str | None = Field(None, max_length=253)
    """One of the storage classes that the plan allows. Default: the plan's."""


class Maintenance(Model):
    window: Window | None = None
    """Replaces the plan's window for this service."""
    apply_immediately: bool = False
    """An edit that restarts the engine does not wait for the window. It still needs approval."""


class RestoreFrom(Model):
    service_ref: NameRef
    """The source service."""
    service_uid: str
    """Its UID."""
    backup_id: str | None = None
    """The backup to restore."""
    target_time: datetime | None = None
    """The moment to recover to."""


class ServiceSpec(Model):
    model_config = cel_rules(
        ("has(self.classRef.kind) || has(self.connectivity)", "connectivity is required"),
        (
            "has(self.classRef.kind) || self.planRef == oldSelf.planRef",
            "planRef cannot be edited after creation",
        ),
    )

    class_ref: Annotated[ClassRef, IMMUTABLE]
    """The ManagedServiceClass: which engine."""
    plan_ref: NameRef
    """The ManagedServicePlan: defaults, limits and allowed operations. Only a brokered service
    can change it."""
    connectivity: Annotated[Connectivity | None, IMMUTABLE] = None
    """How the service is reached. Required, unless a broker runs it."""
    placement: Annotated[Placement, IMMUTABLE] = Field(default_factory=Placement)
    """Where the engine runs. The standard plans need `mode: ProviderShared`."""
    engine_version: str | None = Field(None, max_length=128)
    """A line ("17") or a release ("17.10"). Default: the plan's. It can be edited only
    where the plan has `operations.declarativeChanges`, or a broker's has a newer version."""
    topology: Annotated[Topology, IMMUTABLE] = Field(default_factory=Topology)
    """The members to begin with. A `Scale` operation changes them later."""
    compute: Annotated[Compute, IMMUTABLE] = Field(default_factory=Compute)
    """Each member's CPU and memory, within the plan's bounds."""
    storage: Annotated[Storage, IMMUTABLE] = Field(default_factory=Storage)
    """Each member's storage, up to the plan's ceiling."""
    parameters: FreeForm = {}
    """Engine settings, as the class's blueprint describes them. Unknown keys are refused."""
    maintenance: Maintenance = Field(default_factory=Maintenance)
    """When operations that wait for a window run."""
    retry: str | None = Field(None, max_length=253)
    """The operation of a `status.pendingChanges` entry that did not succeed, to try once more."""
    deletion_policy: DeletionPolicy = DeletionPolicy.RETAIN
    """What deleting the service does to its engine. `Delete` also needs the annotation
    `services.kube-dc.com/confirm-delete` set to the service's name."""
    deletion_protection: bool = False
    """While true, the API server refuses to delete the service."""
    restore_from: Annotated[RestoreFrom | None, IMMUTABLE] = None
    """Reserved for the controller."""

    @property
    def connectivity_class(self) -> str:
        return self.connectivity.class_ref.name if self.connectivity else ""
