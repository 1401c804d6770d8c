"""What the reconcilers need from a data plane, and from each family's driver on it."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple, Protocol, TypeVar

from chandlery.adapters.dump_transfer import DumpChunks
from chandlery.adapters.home import Home
from chandlery.adapters.kube.cluster import Cluster
from chandlery.contract.errors import ChandleryError
from chandlery.contract.kinds import ServiceBackup
from chandlery.contract.kinds.backup import StoreCopy
from chandlery.contract.kinds.blueprint import Blueprint
from chandlery.contract.kinds.common import Capability, Isolation
from chandlery.contract.kinds.data_plane import BackupStoreSpec, BackupStoreStatus
from chandlery.contract.kinds.plan import PlanSpec
from chandlery.contract.kinds.service_status import (
    DumpFormat,
    EffectiveConfiguration,
    Member,
    ServiceCredential,
    ServiceEndpoint,
    StorageBlock,
    UnloggedTables,
)
from chandlery.contract.kinds.user import UserAccess
from chandlery.contract.meta import Json
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.address_ranges import AllowedRanges
from chandlery.contract.telemetry import ChartPeriod, Metrics
from chandlery.controller.planes.failures import MemberFailure, MemoryKill

T = TypeVar("T")


class DriverError(ChandleryError):
    """A step that failed for a cause that tenants and support may read."""

    reason = Reason.ADAPTER_FAILED


class ServerUnreachableError(DriverError):
    """The server does not answer just now, or not to that login."""

    show_to_tenants = False
    """Whether the message tells tenants more than that."""


@dataclass(frozen=True)
class EngineId:
    namespace: str
    name: str
    uid: str

    @property
    def key(self) -> str:
        """Names the engine's folders and programs."""
        return f"{self.namespace}.{self.name}.{self.uid}"

    @classmethod
    def from_backup(cls, backup: ServiceBackup) -> "EngineId":
        return cls(backup.namespace, backup.spec.service_ref.name, backup.spec.service_uid)


@dataclass(frozen=True)
class Engine:
    id: EngineId
    configuration: EffectiveConfiguration
    plan: PlanSpec
    secrets: Mapping[str, str] = field(repr=False)
    provisioned: bool
    """Whether it was ever fully set up. If so it may hold data, and is never initialised again."""
    converged: bool = False
    """Whether it has been observed to match this configuration."""
    frozen: bool = False
    reclaiming: bool = False
    """Whether a provider has asked to reclaim objects that someone else took ownership of."""
    has_source_memory: bool = False
    """Whether it is being restored with at least its source's memory, and so is large enough."""

    def status_details(self, members: Sequence[Member]) -> dict[str, str]:
        """Returns the `engineDetails` that are the same on every plane."""
        database = self.configuration.parameters.get("database")
        return {
            **({"database": database} if database else {}),
            "readyInstances": str(sum(member.ready for member in members)),
            "engineUID": self.configuration.data_id or self.id.uid,
            "hibernated": str(self.configuration.hibernated).lower(),
        }


@dataclass(frozen=True)
class Observation:
    members: list[Member] = field(default_factory=list)
    endpoints: list[ServiceEndpoint] = field(default_factory=list)
    credentials: list[ServiceCredential] = field(default_factory=list)
    details: dict[str, str] = field(default_factory=dict)
    serving: bool = False
    """A client got through the endpoint to a primary."""
    archive_problem: str | None = None
    """Why changes are not reaching the archive."""
    pending_message: str = ""
    """What still differs from the configuration, in words. Empty when nothing does."""
    endpoint_problem: str | None = None
    """Why one of the other endpoints cannot serve."""
    ownership_conflict: str = ""
    """Which of the engine's objects someone else has taken ownership of, and how."""
    at_connection_limit: bool = False
    """The engine serves, but tenants have used every connection that they may open."""
    unlogged_tables: UnloggedTables | None = None
    """None if the family has no such tables, or they could not be listed this time."""
    member_failure: MemberFailure | None = None
    """Why a member that should run does not, if that is known."""
    memory_kill: MemoryKill | None = None
    """The last one, even if the member has recovered since."""


@dataclass(frozen=True)
class MetricReading:
    """The current value of a blueprint's metric. For a rate, this is the counter's total."""

    by_member: dict[str, float]
    limit: float | None = None


@dataclass(frozen=True)
class FinishedBackup:
    id: str
    engine_major: str
    format: str
    size_bytes: int
    unlogged_tables: UnloggedTables | None = None
    """If None, those that were last observed are recorded."""
    is_incremental: bool = False


@dataclass(frozen=True)
class BackupSource:
    """A completed backup. The archive that follows it is that of its `data_id`."""

    engine: EngineId
    name: str
    data_id: str

    @classmethod
    def from_backup(cls, backup: ServiceBackup) -> "BackupSource":
        recovery = backup.status.recovery
        assert recovery is not None
        assert recovery.source is not None
        return cls(EngineId.from_backup(backup), backup.spec.backup_name, recovery.source.data_id)


@dataclass(frozen=True)
class RecoveryWindow:
    """How far the archive goes on after a backup without a gap."""

    latest: datetime | None
    complete: bool
    """Whether the archive has no gap."""
    last_file: str = ""
    """The name of the last file before any gap."""
    problem: str = ""
    """What is missing at the gap, as a sentence."""


NO_RECOVERY_WINDOW = RecoveryWindow(None, complete=False)


@dataclass(frozen=True)
class CustomOperationRequest:
    """A `Custom` operation. A service has one under way at most."""

    id: str
    kind: str
    parameters: Json


@dataclass(frozen=True)
class CustomOperationProgress:
    done: bool
    message: str


@dataclass(frozen=True)
class InspectionResult:
    configuration: EffectiveConfiguration
    credentials: list[ServiceCredential]


@dataclass(frozen=True)
class PublishedEndpoints:
    endpoints: list[ServiceEndpoint]
    pending_message: str = ""
    problem: str | None = None


class MemberLimit(NamedTuple):
    """The most members that a driver can run."""

    members: int
    unsupported: str
    """What more members would amount to, for messages: "Galera", for example."""


class Logins(Protocol):
    """Manages who may log in to an engine."""

    def set_password(self, engine: Engine, credential: ServiceCredential, password: str) -> bool:
        """Returns True once the engine has confirmed it, even if tenants have no connection left.

        After False the engine may have it or not. `RefusedError` if the login cannot be managed,
        and then this call has changed nothing.
        """

    def ensure_user(self, engine: Engine, username: str, password: str, access: UserAccess) -> bool:
        """Creates or repairs a login. False while it cannot; `RefusedError` if its name is used."""

    def drop_user(self, engine: Engine, username: str) -> bool:
        """Drops a login, ends its sessions and gives its objects to the owner. True when done."""

    def block_tenants(self, engine: Engine) -> bool:
        """Refuses tenants' logins and ends their sessions. True when none is left."""

    def unblock_tenants(self, engine: Engine) -> None: ...


class Backups(Protocol):
    """Takes backups, and makes copies of an engine's data from them."""

    def back_up(self, engine: Engine, name: str) -> FinishedBackup | None:
        """Starts or polls a backup. None while it runs; `DriverError` if it failed."""

    def restore_data(
        self, engine: Engine, source: BackupSource, target_time: datetime | None, data_id: str
    ) -> bool:
        """Starts or polls making a copy of the data from a backup. The engine may run meanwhile.

        The copy replaces the data once the configuration has its `data_id`.
        """

    def discard_new_data(self, engine: Engine) -> bool:
        """Stops making a copy that will not be used. True when nothing is left of it."""

    def run_drill(self, engine: Engine, source: BackupSource) -> bool:
        """Starts or polls restoring a backup into a scratch instance, and checking it.

        Its archive, if it has one, is replayed to the end.
        """

    def clean_up_drill(self, engine: Engine) -> bool:
        """Removes the scratch instance. True when nothing is left of it."""


class Archive(Protocol):
    """Archives the changes between backups, for point-in-time recovery."""

    def recovery_windows(
        self, sources: Sequence[BackupSource]
    ) -> dict[BackupSource, RecoveryWindow]: ...

    def archive_now(self, engine: Engine) -> None:
        """Asks that all that has been committed be archived."""


class BackupCleanup(Protocol):
    """Cleans up after an engine that keeps more in the backup store than its backups."""

    def retain(self, engine: Engine) -> None:
        """Stops the archiving and scheduled backups of an engine that outlives its service."""

    def prune(
        self, engine: EngineId, needed: Sequence[BackupSource], live_data_id: str | None
    ) -> None:
        """Removes what none of these backups needs. `live_data_id` names the data in use."""


class BackupSchedule(Protocol):
    def scheduled_backups(self, engine: Engine) -> list[str]:
        """Lists the backups that the engine has begun by its own schedule."""


class Switchover(Protocol):
    def move_primary(self, engine: Engine, old: str, new: str, *, force: bool) -> None:
        """Asks once for another primary. Whether it took effect shows in the next observation."""


class MajorUpgrade(Protocol):
    def upgrade_data(self, engine: Engine, release: str, data_id: str) -> bool:
        """Starts or polls making a copy of a stopped engine's data for a newer major version.

        The copy is used or discarded like one from `Backups.restore_data`.
        """


class BreakGlass(Protocol):
    def set_superuser(self, engine: Engine, password: str | None) -> str | None:
        """Opens the break-glass login, or with None closes it. Returns its name once done."""


class ReleaseDownloads(Protocol):
    def download_release(self, release: str) -> bool:
        """Starts or polls fetching a release. `DriverError` if it cannot be had."""


class MetricHistory(Protocol):
    def read_metric_history(self, engine: Engine, period: ChartPeriod) -> Metrics | None:
        """Returns charts from the plane's own monitoring, or None while none is configured."""


class Dumps(Protocol):
    """Exports an engine's data in its portable format, for a tenant to download."""

    @property
    def dump_format(self) -> DumpFormat: ...

    def stream_dump(self, engine: Engine) -> DumpChunks:
        """Streams a consistent dump that holds no login's password. `DriverError` if it fails.

        Unlike a driver's other methods it takes long, so no reconciler calls it.
        """


class CustomOperations(Protocol):
    """Runs the `Custom` operations of a family's blueprint."""

    def run(self, engine: Engine, request: CustomOperationRequest) -> CustomOperationProgress:
        """Starts or polls the operation. `DriverError` if it failed."""

    def roll_back(self, engine: Engine, request: CustomOperationRequest) -> None:
        """Undoes as much of the operation as it can."""


class Exposure(Protocol):
    """Keeps an engine's certificate current, and controls which machines reach its endpoints.

    It works on retained engines too, and changes none of an engine's other settings.
    """

    def renew_certificates(self, secrets: Mapping[str, str]) -> dict[str, str]:
        """Returns the secrets to replace, when they near expiry or the public host has changed."""

    def publish(
        self, engine: Engine, endpoints: Sequence[ServiceEndpoint], allowed: AllowedRanges
    ) -> PublishedEndpoints:
        """Takes the next step toward serving the engine's certificate to exactly these ranges."""


class StorageLimits(Protocol):
    """Stops an engine that passes its booked storage, or fills a disk that it shares."""

    def watch(self, engine: Engine, on_change: Callable[[], None]) -> StorageBlock | None:
        """Watches the engine from now until it is removed, and returns its present block.

        The block is enforced without a reconciler's help. Another thread calls `on_change`.
        """

    def start_cleanup(self, engine: Engine) -> None:
        """Asks that a watched engine be opened for a clean-up, if its block allows one now."""


class Driver(Protocol):
    """Runs the engines of one family on one plane. Drivers subclass it for its defaults.

    Every method here and in its parts returns quickly, and may be repeated or interrupted.
    """

    blueprint: Blueprint
    version_series: Sequence[str]
    max_members: MemberLimit | None = None
    logins: Logins
    backups: Backups

    # A driver sets only the capabilities that it has.
    archive: Archive | None = None
    backup_cleanup: BackupCleanup | None = None
    backup_schedule: BackupSchedule | None = None
    break_glass: BreakGlass | None = None
    custom_operations: CustomOperations | None = None
    downloads: ReleaseDownloads | None = None
    dumps: Dumps | None = None
    exposure: Exposure | None = None
    major_upgrade: MajorUpgrade | None = None
    metric_history: MetricHistory | None = None
    storage_limits: StorageLimits | None = None
    switchover: Switchover | None = None

    @property
    def missing_dependency(self) -> str | None:
        """Says what to install, if the plane lacks a program that it cannot fetch."""
        return None

    @property
    def capabilities(self) -> Sequence[Capability]:
        """Returns what it adds to the capabilities in its plane's status."""
        return ()

    def resolve_release(self, version: str) -> str:
        """Returns the exact release that would run for a version in one of its series."""
        return version

    def generate_secrets(self, name: str) -> dict[str, str]:
        """Returns the passwords and keys for a new engine."""

    def settings_problem(self, engine: Engine) -> str | None:
        """Says why the engine would not start with this configuration, without touching it."""

    def converge(self, engine: Engine) -> Observation:
        """Observes the engine and takes the next step toward its configuration."""

    def connection_values(
        self, engine: Engine, credential: ServiceCredential, endpoint: ServiceEndpoint
    ) -> dict[str, str]:
        """Returns the keys of a delivered Secret."""

    def inspect(self, engine: Engine) -> InspectionResult | None:
        """Corrects a guessed configuration from the engine, as far as its logins depend on it.

        It changes nothing, and returns None while the engine does not answer.
        """

    def renew_privileges(self, engine: Engine) -> bool:
        """Gives a retained engine's logins exactly today's privileges. False while it cannot."""

    def read_metrics(self, engine: Engine) -> dict[str, MetricReading]:
        """Returns readings by the metric's key. A member that does not answer is left out."""

    def read_log(self, engine: Engine, member: str) -> str:
        """Returns the end of that member's log."""

    def remove(self, engine: EngineId) -> bool:
        """Takes the next step toward leaving no process or file. True when none is left."""


def require(capability: T | None, refusal: str) -> T:
    """Returns a driver's capability, or raises `DriverError` if the driver lacks it."""
    if capability is None:
        raise DriverError(refusal)
    return capability


def ensure_release(driver: Driver, release: str) -> bool:
    """Returns whether the release can run. If not, it is being downloaded."""
    return driver.downloads is None or driver.downloads.download_release(release)


def get_recovery_window(archive: Archive | None, source: BackupSource) -> RecoveryWindow:
    return archive.recovery_windows([source])[source] if archive else NO_RECOVERY_WINDOW


class BackupCopies(Protocol):
    """Copies a plane's backups to object stores, on threads of its own. No method waits for one."""

    def start(self, on_change: Callable[[EngineId | None], None]) -> None:
        """Starts copying. `on_change` gets an engine with news, or None for the plane."""

    def use_plane_store(
        self, cluster: Cluster, spec: BackupStoreSpec | None, before: BackupStoreStatus | None
    ) -> BackupStoreStatus:
        """Follows the plane's setting, and returns the store's state. `before` is the last one."""

    def use_own_store(self, cluster: Cluster, engine: Engine) -> str | None:
        """Follows the engine's plan's or tenant's store, if any, and returns its problem."""

    def copy_backup(self, backup: ServiceBackup) -> StoreCopy | None:
        """Asks for a copy of a completed backup, and returns its state. None without a store."""

    def fetch(self, source: BackupSource) -> bool:
        """Starts or polls fetching what a restore lacks. `DriverError` if it cannot be had."""

    def pruning_archive(
        self, engine: EngineId, *, entirely: bool = False
    ) -> AbstractContextManager[None]:
        """Returns a context in which deleting the archive's files deletes their copies too.

        With `entirely`, nothing needs the archive, so copies of files that were lost go as well.
        """


def ensure_backup_files(plane: "Plane", source: BackupSource) -> bool:
    """Returns whether a restore can read the backup. If not, it is being fetched."""
    return plane.backup_copies is None or plane.backup_copies.fetch(source)


class Plane(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def drivers(self) -> Mapping[str, Driver]:
        """Returns the drivers by family."""

    @property
    def isolation(self) -> Isolation: ...

    @property
    def unenforced(self) -> Sequence[str]:
        """What the plane cannot enforce between services here, in sentences for providers."""

    @property
    def capabilities(self) -> Sequence[Capability]: ...

    @property
    def public_host(self) -> str | None:
        """The one name at which other machines reach all of the plane's engines, if it has one."""

    @property
    def backup_copies(self) -> BackupCopies | None:
        """None if the plane's engines write to their stores themselves."""

    @property
    def home(self) -> Home | None:
        """The folder on this machine that holds the plane's engines, if there is one."""

    def record_service(self, engine: Engine, unfinished_operations: Sequence[str]) -> None:
        """Notes what an engine is about to be given, if the plane outlives a cluster's rollback."""

    def backup_store_problem(self) -> str | None: ...

    def delete_backup(self, engine: EngineId, name: str) -> bool:
        """Stops the backup if it runs and removes its files. True when nothing is left."""
