"""What the controller reports about a ManagedService."""

import json
from datetime import datetime
from enum import StrEnum
from typing import ClassVar

from chandlery.contract.kinds.brokered import BrokeredInstance
from chandlery.contract.kinds.common import DeletionPolicy, OperationType
from chandlery.contract.kinds.plan import PlanSpec
from chandlery.contract.meta import ConditionedStatus, FreeForm, Model, NameRef
from chandlery.contract.names import EXISTING_ROLE_PREFIX, USER_ROLE_PREFIX, digest


class ServicePhase(StrEnum):
    PENDING = "Pending"
    PLACING = "Placing"
    REJECTED = "Rejected"
    PROVISIONING = "Provisioning"
    READY = "Ready"
    DEGRADED = "Degraded"
    FAILED = "Failed"
    FROZEN = "Frozen"
    HIBERNATED = "Hibernated"
    DELETING = "Deleting"
    RETAINED = "Retained"


class ServiceCondition(StrEnum):
    ACCEPTED = "Accepted"
    PLACED = "Placed"
    RECONCILED = "Reconciled"
    ENGINE_READY = "EngineReady"
    MEMBER_FAILING = "MemberFailing"
    CONNECTIVITY_READY = "ConnectivityReady"
    BACKUP_READY = "BackupReady"
    READY = "Ready"
    STALE = "Stale"
    FROZEN = "Frozen"
    CATALOG_PINNED = "CatalogPinned"
    RESTORE_PROVEN = "RestoreProven"
    CHANGES_PENDING = "ChangesPending"
    STORAGE_PRESSURE = "StoragePressure"
    STORAGE_BLOCKED = "StorageBlocked"
    CONNECTION_PRESSURE = "ConnectionPressure"
    MEMORY_PRESSURE = "MemoryPressure"
    DELETION_REFUSED = "DeletionRefused"
    RANGES_LIMITED = "RangesLimited"


class Configuration(Model):
    engine_version: str
    """The engine's version."""
    instances: int
    """The number of members."""
    shards: int | None = None
    """The number of shards, in a family that has them."""
    replicas_per_shard: int | None = None
    """The number of copies of each shard, in a family that has shards."""
    cpu: str
    """CPU per member."""
    memory: str
    """Memory per member."""
    storage: str
    """Storage per member."""
    storage_class: str | None = None
    """The storage class in which the members' storage is reserved."""
    parameters: FreeForm
    """Engine settings, with their defaults filled in."""
    deletion_policy: DeletionPolicy
    """The last deletion policy that the plan allowed."""


class EffectiveConfiguration(Configuration):
    settings: dict[str, str] = {}
    """The engine's own settings in force, from the spec and from operations."""
    hibernated: bool = False
    """Whether the service is hibernated: stopped until a `Resume` operation."""
    offline: bool = False
    """Whether the engine is stopped while an operation works on its data."""
    data_id: str = ""
    """The UID of the operation that last replaced the service's data, if any has."""

    @property
    def revision(self) -> str:
        return digest(json.dumps(self.to_json(), sort_keys=True))


class Provenance(StrEnum):
    TENANT = "tenant"
    PLAN = "plan"
    OPERATION = "operation"


class ResolvedSpec(Configuration):
    provenance: dict[str, Provenance]
    """Whether the tenant, the plan or an operation set each value, by its path in the spec."""


class MeteredUsage(Model):
    since: datetime
    """When the service's size, or its pinned plan, last changed."""
    per_hour: dict[str, str]
    """The units of each meter that the service uses in an hour at its current size."""


class PendingChange(Model):
    operation: str
    """The ServiceOperation that an edit of the spec has requested."""
    field: str
    """The field that was edited."""
    type: OperationType
    """The operation's type."""
    parameters: FreeForm
    """The operation's parameters."""


class RefusedAdoption(Model):
    token: str
    """The value of the `adopt-catalog` annotation that was refused."""
    message: str
    """Why the service was not moved to the current catalog."""


class Pins(Model):
    family: str
    """The engine family."""
    class_revision: str
    """The class's revision when the service was placed, or last moved to a newer catalog."""
    adapter_version: str
    """The family's adapter version that the service is pinned to."""
    rolling_lines: bool | None = None
    """The pinned blueprint's `rollingLines`: whether 4.2 to 4.3 is a major upgrade."""
    plan: PlanSpec
    """A copy of the plan's spec. This copy, not the plan in the catalog, governs the service."""


CONTROLLER_ROLE = "controller"
"""The role of a member that only votes, and is not among the service's `instances`."""


class Member(Model):
    name: str
    """The member's name."""
    role: str
    """The member's role: `primary`, `replica`, `synchronous` (a replica that commits wait for),
    `broker` or `controller`."""
    ready: bool
    """Whether the member is serving, or is streaming from the primary."""
    state: str
    """What the member is doing, in one word."""
    lag_bytes: int | None = None
    """How many bytes a replica is behind the primary or, if there is none, behind the most advanced
    replica. Updated every minute, and more often while operations wait."""


class RunningTopology(Model):
    instances: int = 0
    """The number of members when the engine last matched its configuration; 0 until it first does.
    """
    members: list[Member] = []
    """Each member as last observed."""
    primary: str | None = None
    """The member that last took writes."""


class Address(Model):
    host: str
    """The host name, which the server's certificate carries."""
    port: int
    """The TCP port."""

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"


class EndpointTls(Model):
    negotiation: str
    """How TLS starts on this endpoint."""
    ca_certificate: str
    """The service's own certificate authority, in PEM."""


class ProbeResult(Model):
    message: str
    """What the probe found."""


class ServiceEndpoint(Model):
    name: str
    """The endpoint's name, as used in a binding's `delivery.endpointName`."""
    addresses: list[Address]
    """The hosts and ports to connect to."""
    reachable_from: str = ""
    """A description of where the endpoint can be reached from."""
    tls: EndpointTls
    """The endpoint's TLS settings. Every endpoint requires TLS."""
    verification: str
    """`Verified` when the last probe connected and checked the certificate. `Reported` when
    the plane relies on its pods' readiness probes instead."""
    last_probe: ProbeResult
    """The result of the last connectivity probe."""


class ServiceCredential(Model):
    role: str
    """The role's name, as used in a binding's `spec.role`."""
    username: str
    """The login's name in the engine."""
    version: int
    """The password's version, which increases with each new password. For an existing user, it is 0
    until the first rotation."""
    default_endpoint: str | None = None
    """The endpoint for a binding that names none. If absent, the service's first endpoint."""
    database: str | None = None
    """The database that the login connects to. If absent, the service's own."""
    rotated_at: datetime | None = None
    """When the login last got a new password."""

    @property
    def user_defined(self) -> bool:
        """Whether a ServiceUser or a credential policy defines it, rather than the family."""
        return self.role.startswith((USER_ROLE_PREFIX, EXISTING_ROLE_PREFIX))

    @property
    def title(self) -> str:
        plain = self.user_defined or self.role == self.username
        return self.username if plain else f"{self.username} ({self.role})"


class BackupSummary(Model):
    name: str
    """The ServiceBackup's name."""
    completed_at: datetime
    """When the backup finished."""


class Drill(Model):
    backup: str
    """The ServiceBackup that the drill restored into a temporary instance to check it."""
    started_at: datetime
    """When the drill started."""
    completed_at: datetime | None = None
    """When the drill passed or failed."""

    @property
    def seconds(self) -> int:
        return int(((self.completed_at or self.started_at) - self.started_at).total_seconds())


class UnloggedTables(Model):
    MAX_NAMES: ClassVar[int] = 20

    names: list[str] = []
    """The schema-qualified names of the first 20 unlogged tables."""
    count: int = 0
    """The total number of unlogged tables."""

    def __str__(self) -> str:
        more = self.count - len(self.names)
        return ", ".join(self.names) + (f" and {more} more" if more > 0 else "")


class DumpFormat(Model):
    title: str
    """What the file is, such as `a pg_dump archive`."""
    extension: str
    """The extension of the file's name."""
    load_command: str
    """The command that loads the file into another engine. `FILE` stands for its name."""


class StorageAccess(StrEnum):
    READ_ONLY = "ReadOnly"
    LOCKED = "Locked"
    CLEANUP = "Cleanup"


class StorageBlock(Model):
    cause: str
    """`StorageExceeded` or `FillingDisk`."""
    access: StorageAccess
    """What tenants may do. `ReadOnly` refuses writes, `Locked` refuses logins, and `Cleanup` gives
    room to rewrite tables."""
    since: datetime
    """When `access` last changed."""
    used_bytes: int = 0
    """How much storage the largest member uses."""
    baseline_bytes: int
    """How much it used when the block took effect. The service is locked if it grows well beyond.
    """
    before_filling_bytes: int | None = None
    """How much it used before it began to fill the disk. Going back to that ends such a block."""
    cleanup_bytes: int | None = None
    """How much it may use during the latest clean-up."""
    cleanups: int = 0
    """How many clean-ups have been started during this block."""
    next_cleanup_at: datetime | None = None
    """When the next clean-up can start, if it has to wait."""
    cleanup_steps: list[str] = []
    """How to free space in this engine. Statements are between backticks."""


class ServiceStatus(ConditionedStatus):
    phase: ServicePhase = ServicePhase.PENDING
    """The service's state in one word. The `Ready` condition says why."""
    phase_since: datetime | None = None
    """When the service entered its current phase."""
    accepted_generation: int | None = None
    """The last `metadata.generation` that the plan allowed."""
    applied_generation: int | None = None
    """The last `metadata.generation` that the engine was observed to match."""
    accepted_revision: str | None = None
    """A digest of `effectiveConfiguration`."""
    applied_revision: str | None = None
    """The last `acceptedRevision` that the engine was observed to match."""
    last_observed_at: datetime | None = None
    """When the controller last observed the engine. After four minutes the status is stale."""
    data_plane: str | None = None
    """The ServiceDataPlane that runs the engine."""
    instance_namespace: str | None = None
    """The namespace, closed to tenants, that holds the engine's own objects."""
    pins: Pins | None = None
    """The class revision and plan that the service is pinned to. Catalog edits do not change them.
    """
    brokered: BrokeredInstance | None = None
    """The offering, plan and instance of a brokered service, which has no `pins`."""
    refused_adoption: RefusedAdoption | None = None
    """The last attempt to move the service to the current catalog, if it was refused."""
    fixed_parameters: list[str] = []
    """The paths under `spec.parameters` that cannot be edited."""
    resolved_spec: ResolvedSpec | None = None
    """The accepted spec with the plan's defaults filled in."""
    pending_changes: list[PendingChange] = []
    """The edits of the spec that are waiting for their operations to apply them."""
    overridden_settings: list[str] = []
    """The engine settings that an operation has set or reset. The spec no longer governs them."""
    usage: MeteredUsage | None = None
    """The service's metered usage per hour."""
    effective_configuration: EffectiveConfiguration | None = None
    """The values in force: the spec, the plan's defaults, and what operations changed."""
    topology: RunningTopology = RunningTopology()
    """The running members and their roles."""
    engine_details: dict[str, str] = {}
    """Facts from the engine, such as `currentPrimary` and `readyInstances`."""
    unlogged_tables: UnloggedTables | None = None
    """The tables whose rows reach no replica and no backup, in a family that has such tables."""
    endpoints: list[ServiceEndpoint] = []
    """The endpoints at which clients can connect."""
    credentials: list[ServiceCredential] = []
    """The logins that bindings can deliver. Passwords are never shown here."""
    binding: NameRef | None = None
    """The service's Secret for servicebinding.io: the oldest delivered Secret of the first login
    that has no transforms."""
    last_backup: BackupSummary | None = None
    """The newest verified backup."""
    backups_resumed: int | None = None
    """The `metadata.generation` in which backups were last re-enabled. That triggers a backup."""
    last_drill: Drill | None = None
    """The newest restore drill. The condition `RestoreProven` says how the last one ended."""
    last_proven: Drill | None = None
    """The newest restore drill that passed."""
    storage_block: StorageBlock | None = None
    """Set while the service is stopped from writing more. See the condition `StorageBlocked`."""
    dump_format: DumpFormat | None = None
    """The format in which the data can be downloaded. If absent, its plane offers no downloads."""
