"""What a tenant asks for in a ManagedService."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from chandlery.contract.kinds.common import DeletionPolicy, PlacementMode, Window
from chandlery.contract.meta import IMMUTABLE, FreeForm, Model, NameRef, Quantity, cel_rules


class ClassRef(NameRef):
    kind: Literal["ClusterBrokerClass", "BrokerClass"] | None = None
    """Set only for a broker's offering. The class and the plan may then be given by the broker's
    names for them."""


class Connectivity(Model):
    class_ref: NameRef
    """The ConnectivityClass. The plan must allow it."""


class Placement(Model):
    mode: PlacementMode = PlacementMode.TENANT_CLUSTER
    """Where the engine runs. `ProviderShared` uses the provider's data plane. No data plane
    supports `TenantCluster`."""
    data_plane_ref: NameRef | None = None
    """The ServiceDataPlane that must run the service. Default: any that qualifies."""


class Topology(Model):
    instances: int | None = None
    """The number of members."""
    shards: int | None = None
    """The number of shards, in a family that has them."""
    replicas_per_shard: int | None = None
    """The number of copies of each shard, in a family that has shards."""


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
    """The service's maintenance window. Default: the plan's."""
    apply_immediately: bool = False
    """If true, an edit that restarts the engine does not wait for the maintenance window. The
    plan's approval rules still apply."""


class RestoreFrom(Model):
    service_ref: NameRef
    """The source service."""
    service_uid: str
    """The source service's UID."""
    backup_id: str | None = None
    """The ID of the backup to restore."""
    target_time: datetime | None = None
    """The time to recover to. Default: the end of the backup."""


class ServiceSpec(Model):
    model_config = cel_rules(
        ("has(self.classRef.kind) || has(self.connectivity)", "connectivity is required"),
        (
            "has(self.classRef.kind) || self.planRef == oldSelf.planRef",
            "planRef cannot be edited after creation",
        ),
    )

    class_ref: Annotated[ClassRef, IMMUTABLE]
    """The ManagedServiceClass, which selects the engine, or a broker's offering."""
    plan_ref: NameRef
    """The ManagedServicePlan, which sets defaults, limits and allowed operations. Only a brokered
    service can change its plan."""
    connectivity: Annotated[Connectivity | None, IMMUTABLE] = None
    """How the service is reached. Required, unless a broker runs it."""
    placement: Annotated[Placement, IMMUTABLE] = Field(default_factory=Placement)
    """Where the engine runs. The standard plans need `mode: ProviderShared`."""
    engine_version: str | None = Field(None, max_length=128)
    """The engine's version: a series (`17`) or a release (`17.10`). Default: the plan's. It can be
    edited only if the plan has `operations.declarativeChanges`, or a broker's plan has a newer
    version."""
    topology: Annotated[Topology, IMMUTABLE] = Field(default_factory=Topology)
    """The initial number of members or shards. Default: the plan's. A `Scale` operation changes the
    members later."""
    compute: Annotated[Compute, IMMUTABLE] = Field(default_factory=Compute)
    """Each member's initial CPU and memory, within the plan's bounds. Default: the plan's. A
    `Resize` operation changes them later."""
    storage: Annotated[Storage, IMMUTABLE] = Field(default_factory=Storage)
    """Each member's initial storage, up to the plan's maximum. Default: the plan's. An
    `ExpandStorage` operation increases it later."""
    parameters: FreeForm = {}
    """Engine settings, as the class's blueprint describes them. Unknown keys are refused."""
    maintenance: Maintenance = Field(default_factory=Maintenance)
    """The maintenance window, and whether edits wait for it."""
    retry: str | None = Field(None, max_length=253)
    """To retry a pending change that did not succeed, set this to the `operation` of its entry in
    `status.pendingChanges`."""
    deletion_policy: DeletionPolicy = DeletionPolicy.RETAIN
    """What deleting the service does to its engine. `Retain` leaves it running, `SnapshotAndDelete`
    takes a final backup and removes it, and `Delete` removes it. `Delete` also needs the annotation
    `services.kube-dc.com/confirm-delete` set to the service's name."""
    deletion_protection: bool = False
    """While true, the API server refuses to delete the service."""
    restore_from: Annotated[RestoreFrom | None, IMMUTABLE] = None
    """The source of a restored service. Only the controller sets this, for `RestoreToNew`."""

    @property
    def connectivity_class(self) -> str:
        return self.connectivity.class_ref.name if self.connectivity else ""
