"""What the reconcilers need from a data plane, and from each family's driver on it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple, Protocol

from chandlery.contract.errors import ChandleryError
from chandlery.contract.kinds import ServiceBackup
from chandlery.contract.kinds.blueprint import Blueprint
from chandlery.contract.kinds.common import Capability, Isolation
from chandlery.contract.kinds.plan import PlanSpec
from chandlery.contract.kinds.service_status import (
    EffectiveConfiguration,
    Member,
    ServiceCredential,
    ServiceEndpoint,
    UnloggedTables,
)
from chandlery.contract.kinds.user import UserAccess
from chandlery.contract.meta import Json
from chandlery.contract.reasons import Reason
from chandlery.contract.telemetry import ChartPeriod, Metrics
from chandlery.controller.planes.failures import MemberFailure


class DriverError(ChandleryError):
    """A step that failed for a cause that tenants and support may read."""

    reason = Reason.ADAPTER_FAILED


@dataclass(frozen=True)
class EngineId:
    namespace: str
    name: str
    uid: str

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
    """It has been complete before: it may hold data, and must never be set up afresh."""
    settled: bool = False
    """It has been seen to match this very configuration."""
    frozen: bool = False
    thawing: bool = False
    """A provider has asked that whatever others laid claim to be taken back."""
    as_large_as_source: bool = False
    """It is being restored with at least its source's memory, so it is never too small."""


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
    """Which of the engine's objects somebody else has laid claim to, and how."""
    at_connection_limit: bool = False
    """The engine serves, but tenants have used every connection that they may open."""
    unlogged_tables: UnloggedTables | None = None
    """None if the family has no such tables, or they could not be listed this time."""
    member_failure: MemberFailure | None = None
    """Why a member that should run does not, if that is known."""


@dataclass(frozen=True)
class MetricReading:
    """One of the blueprint's metrics, as it is now. Of a rate, the total so far."""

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
    """There is no gap at all."""
    last_file: str = ""
    """The name of the last file before any gap."""
    problem: str = ""
    """What is missing at the gap, as a sentence."""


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


class MemberLimit(NamedTuple):
    """The most members that a driver can run."""

    members: int
    unsupported: str
    """What more members would amount to, for messages: "Galera", for example."""


class Driver(Protocol):
    """Every method returns quickly and may be repeated, or interrupted, without harm."""

    @property
    def blueprint(self) -> Blueprint: ...

    @property
    def version_series(self) -> Sequence[str]:
        """The version lines that it can run."""

    @property
    def missing_dependency(self) -> str | None:
        """What to install, if the plane lacks a program that it cannot fetch."""

    @property
    def max_members(self) -> MemberLimit | None: ...

    @property
    def capabilities(self) -> Sequence[Capability]:
        """What it adds to its plane's."""

    def resolve_release(self, version: str) -> str:
        """The exact release that would run for a version in one of those lines."""

    def generate_secrets(self, name: str) -> dict[str, str]:
        """Passwords and keys for a new engine."""

    def converge(self, engine: Engine) -> Observation:
        """Observes the engine and takes the next step toward its configuration."""

    def connection_values(
        self, engine: Engine, credential: ServiceCredential, endpoint: ServiceEndpoint
    ) -> dict[str, str]:
        """The keys of a delivered Secret."""

    def back_up(self, engine: Engine, name: str) -> FinishedBackup | None:
        """Starts or polls a backup. None while it runs; `DriverError` if it failed."""

    def scheduled_backups(self, engine: Engine) -> list[str] | None:
        """Those that have begun unasked. None unless the engine keeps its schedule itself."""

    def ensure_release(self, release: str) -> bool:
        """Starts or polls fetching it. `DriverError` if it cannot be had."""

    def settings_problem(self, engine: Engine) -> str | None:
        """Why the engine would not start with this configuration. It is not touched."""

    def move_primary(self, engine: Engine, old: str, new: str, *, force: bool) -> None:
        """Asks once. Whether it took effect shows in the next observation."""

    def set_password(self, engine: Engine, credential: ServiceCredential, password: str) -> bool:
        """True once the engine has confirmed it, even if tenants have no connection left.

        After False the engine may have it or not. `RefusedError` if the login cannot be managed,
        and then this call has changed nothing.
        """

    def ensure_user(self, engine: Engine, username: str, password: str, access: UserAccess) -> bool:
        """Makes or mends the login. False while it cannot; `RefusedError` if the name is taken."""

    def drop_user(self, engine: Engine, username: str) -> bool:
        """Ends its sessions too, and leaves what it owned to the owner. True when it is gone."""

    def inspect(self, engine: Engine) -> InspectionResult | None:
        """Corrects a guessed configuration from the engine, as far as its logins depend on it.

        It changes nothing, and returns None while the engine does not answer.
        """

    def renew_privileges(self, engine: Engine) -> bool:
        """Gives a kept engine's logins today's privileges, and no others. False while it cannot."""

    def set_superuser(self, engine: Engine, password: str | None) -> str | None:
        """Opens the break-glass login, or with None closes it. Returns its name once done."""

    def read_metrics(self, engine: Engine) -> dict[str, MetricReading]:
        """By each metric's key. A member that does not answer is left out."""

    def read_metric_history(self, engine: Engine, period: ChartPeriod) -> Metrics | None:
        """None unless the plane keeps its own."""

    def read_log(self, engine: Engine, member: str) -> str:
        """The end of that member's log."""

    def upgrade_data(self, engine: Engine, release: str, data_id: str) -> bool:
        """Starts or polls making a copy of a stopped engine's data for a newer major version.

        The copy replaces the data once the configuration has its `data_id`.
        """

    def restore_data(
        self, engine: Engine, source: BackupSource, moment: datetime | None, data_id: str
    ) -> bool:
        """Like `upgrade_data`, but the copy is of a backup, and the engine may run meanwhile."""

    def run_drill(self, engine: Engine, source: BackupSource) -> bool:
        """Starts or polls restoring a backup into a scratch instance, and checking it.

        Its archive, if it has one, is replayed to the end.
        """

    def clean_up_drill(self, engine: Engine) -> bool:
        """True when nothing is left of it."""

    def recovery_windows(
        self, sources: Sequence[BackupSource]
    ) -> dict[BackupSource, RecoveryWindow]: ...

    def archive_now(self, engine: Engine) -> None:
        """Asks that all that has been committed be archived."""

    def stop_archiving(self, engine: Engine) -> None: ...

    def prune_archive(
        self, engine: EngineId, needed: Sequence[BackupSource], growing: str | None
    ) -> None:
        """Removes what none of these backups needs. `growing` is the `data_id` still written to."""

    def discard_new_data(self, engine: Engine) -> bool:
        """Stops making a copy that will not be used. True when nothing is left of it."""

    def block_tenants(self, engine: Engine) -> bool:
        """Refuses their logins and ends their sessions. True when none is left."""

    def unblock_tenants(self, engine: Engine) -> None: ...

    def remove(self, engine: EngineId) -> bool:
        """Takes the next step toward leaving no process or file. True when none is left."""


class Plane(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def drivers(self) -> Mapping[str, Driver]:
        """By family."""

    @property
    def isolation(self) -> Isolation: ...

    @property
    def capabilities(self) -> Sequence[Capability]: ...

    def backup_store_problem(self) -> str | None: ...

    def delete_backup(self, engine: EngineId, name: str) -> bool:
        """Stops the backup if it runs and removes its files. True when nothing is left."""
