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
    CONNECTION_PRESSURE = "ConnectionPressure"
    DELETION_REFUSED = "DeletionRefused"


class Configuration(Model):
    engine_version: str
    """The engine's version."""
    instances: int
    """The number of members."""
    shards: int | None = None
    """The number of shards, in a family that has them."""
    replicas_per_shard: int | None = None
    """The copies of each shard."""
    cpu: str
    """CPU per member."""
    memory: str
    """Memory per member."""
    storage: str
    """Storage per member."""
    storage_class: str | None = None
    """The class in which that storage is booked."""
    parameters: FreeForm
    """Engine settings, with their defaults filled in."""
    deletion_policy: DeletionPolicy
    """The last deletion policy that the plan allowed."""


class EffectiveConfiguration(Configuration):
    settings: dict[str, str] = {}
    """The engine's own settings in force, from the spec and from operations."""
    hibernated: bool = False
    """Whether it is stopped until it is resumed."""
    offline: bool = False
    """Whether it is stopped while an operation works on its data."""
    data_id: str = ""
    """The UID of the operation that last replaced its data, if any has."""

    @property
    def revision(self) -> str:
        return digest(json.dumps(self.to_json(), sort_keys=True))


class Provenance(StrEnum):
    TENANT = "tenant"
    PLAN = "plan"
    OPERATION = "operation"


class ResolvedSpec(Configuration):
    provenance: dict[str, Provenance]
    """Where the value in force came from, by its path in the spec."""


class MeteredUsage(Model):
    since: datetime
    """When the shape, or the pinned plan, last changed."""
    per_hour: dict[str, str]
    """The units of each meter that the service uses in an hour, from its shape."""


class PendingChange(Model):
    operation: str
    """The ServiceOperation that an edit of the spec has requested."""
    field: str
    """The field that was edited."""
    type: OperationType
    """The operation's type."""
    parameters: FreeForm
    """Its parameters."""


class RefusedAdoption(Model):
    token: str
    """The `adopt-catalog` token that was given."""
    message: str
    """Why the pins stayed as they were."""


class Pins(Model):
    family: str
    """The engine family."""
    class_revision: str
    """The class's revision when the service was placed, or last moved."""
    adapter_version: str
    """The family's adapter version then."""
    rolling_lines: bool | None = None
    """As the family's blueprint had it then."""
    plan: PlanSpec
    """The whole plan as it was then. This copy, not the catalog's, governs the service."""


CONTROLLER_ROLE = "controller"
"""The role of a member that only votes, and is not among the service's `instances`."""


class Member(Model):
    name: str
    """The member's name."""
    role: str
    """`primary`, `replica`, `synchronous` (commits wait for it), `broker` or `controller`."""
    ready: bool
    """Whether it serves, or streams from the primary."""
    state: str
    """What it is doing, in a word."""
    lag_bytes: int | None = None
    """How far a replica is behind the primary, or with none the foremost replica. Renewed every
    minute, and more often while operations wait."""


class RunningTopology(Model):
    instances: int = 0
    """Members when the engine last matched its configuration; 0 until it first does."""
    members: list[Member] = []
    """Each member as last observed."""
    primary: str | None = None
    """The member that last took writes."""


class Address(Model):
    host: str
    """The host name, which the server's certificate carries."""
    port: int
    """The TCP port."""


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
    """The endpoint's name, as bindings give it."""
    addresses: list[Address]
    """Where to connect."""
    reachable_from: str = ""
    """From where, in words."""
    tls: EndpointTls
    """Every endpoint demands TLS."""
    verification: str
    """`Verified` when the last probe connected and checked the certificate. `Reported` when
    the plane relies on its pods' readiness probes instead."""
    last_probe: ProbeResult
    """The last probe."""


class ServiceCredential(Model):
    role: str
    """The role, as bindings give it."""
    username: str
    """Its login."""
    version: int
    """Rises with each new password. 0 until an existing user gets its first."""
    default_endpoint: str | None = None
    """For a binding that names none, if not the service's first."""
    database: str | None = None
    """The database that it connects to, if not the service's own."""
    rotated_at: datetime | None = None
    """When it last got one."""

    @property
    def user_defined(self) -> bool:
        """By a ServiceUser or a policy, rather than by the family."""
        return self.role.startswith((USER_ROLE_PREFIX, EXISTING_ROLE_PREFIX))

    @property
    def title(self) -> str:
        plain = self.user_defined or self.role == self.username
        return self.username if plain else f"{self.username} ({self.role})"


class BackupSummary(Model):
    name: str
    """The ServiceBackup."""
    completed_at: datetime
    """When it finished."""


class Drill(Model):
    backup: str
    """The ServiceBackup that was restored into a scratch instance, checked and thrown away."""
    started_at: datetime
    """When it began."""
    completed_at: datetime | None = None
    """When it passed or failed."""

    @property
    def seconds(self) -> int:
        return int(((self.completed_at or self.started_at) - self.started_at).total_seconds())


class UnloggedTables(Model):
    MAX_NAMES: ClassVar[int] = 20

    names: list[str] = []
    """The first 20, each with its schema."""
    count: int = 0
    """How many there are in all."""

    def __str__(self) -> str:
        more = self.count - len(self.names)
        return ", ".join(self.names) + (f" and {more} more" if more > 0 else "")


class ServiceStatus(ConditionedStatus):
    phase: ServicePhase = ServicePhase.PENDING
    """The service's state in one word. The `Ready` condition says why."""
    phase_since: datetime | None = None
    """When it entered this phase."""
    accepted_generation: int | None = None
    """The last generation that the plan allowed."""
    applied_generation: int | None = None
    """The last generation that the engine was seen to match."""
    accepted_revision: str | None = None
    """A digest of `effectiveConfiguration`."""
    applied_revision: str | None = None
    """The digest that the engine was last seen to match."""
    last_observed_at: datetime | None = None
    """When the engine was last looked at. After four minutes the status is stale."""
    data_plane: str | None = None
    """The ServiceDataPlane that runs the engine."""
    instance_namespace: str | None = None
    """The namespace, closed to tenants, that holds the engine's own objects."""
    pins: Pins | None = None
    """The catalog as it was when the service was placed."""
    brokered: BrokeredInstance | None = None
    """Instead, for a service that a broker runs: its offering, plan and instance."""
    refused_adoption: RefusedAdoption | None = None
    """The last attempt to move the pins, if it was refused."""
    fixed_parameters: list[str] = []
    """The paths under `spec.parameters` that admission lets nobody edit."""
    resolved_spec: ResolvedSpec | None = None
    """The accepted spec with the plan's defaults filled in."""
    pending_changes: list[PendingChange] = []
    """Edits that wait for their operation."""
    overridden_settings: list[str] = []
    """The engine settings that an operation has set or reset. The spec no longer governs them."""
    usage: MeteredUsage | None = None
    """What is being metered."""
    effective_configuration: EffectiveConfiguration | None = None
    """The values in force: the spec, the plan's defaults, and what operations changed."""
    topology: RunningTopology = RunningTopology()
    """The running shape."""
    engine_details: dict[str, str] = {}
    """Facts from the engine, such as `currentPrimary` and `readyInstances`."""
    unlogged_tables: UnloggedTables | None = None
    """The tables whose rows reach no replica and no backup, in a family that has such tables."""
    endpoints: list[ServiceEndpoint] = []
    """Where to connect."""
    credentials: list[ServiceCredential] = []
    """The logins that bindings can deliver. Never a password."""
    binding: NameRef | None = None
    """For servicebinding.io: the oldest delivered Secret of the first login that no transform has
    changed."""
    last_backup: BackupSummary | None = None
    """The newest verified backup."""
    backups_resumed: int | None = None
    """The generation in which backups were last turned on again, which takes one at once."""
    last_drill: Drill | None = None
    """The newest restore drill. The condition `RestoreProven` says how the last one ended."""
    last_proven: Drill | None = None
    """The newest that passed."""
