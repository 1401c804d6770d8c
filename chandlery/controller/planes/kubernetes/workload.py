"""What a family supplies to run on Kubernetes. Nothing in a workload writes to the cluster."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol, runtime_checkable

from chandlery.adapters.s3 import Bucket, BucketObject
from chandlery.contract.kinds.blueprint import Blueprint
from chandlery.contract.kinds.common import Capability
from chandlery.contract.kinds.service_status import (
    Address,
    Member,
    ServiceCredential,
    ServiceEndpoint,
    UnloggedTables,
)
from chandlery.contract.kinds.user import UserAccess
from chandlery.contract.meta import ApiType, Json
from chandlery.contract.names import Label
from chandlery.controller.planes.interface import (
    CustomOperationProgress,
    CustomOperationRequest,
    Engine,
    MemberLimit,
    RecoveryWindow,
)
from chandlery.controller.planes.kubernetes.instance_spec import (
    BackupManifest,
    BucketFolder,
    InstanceSpec,
)
from chandlery.controller.planes.kubernetes.live_objects import LiveObjects

FolderLister = Callable[[str], Sequence[BucketObject]]
"""Lists every object under a folder of the store."""


@dataclass(frozen=True)
class RequiredOperator:
    title: str
    version: str
    """The release whose source the workload was written against."""
    kinds: Sequence[ApiType]
    selector: str
    """Finds its Deployment, as its own chart labels it."""
    namespace: str
    """Where the example cluster installs it."""


@dataclass(frozen=True)
class ObservedState:
    members: Sequence[Member] = ()
    """Each is named after its pod."""
    serving: bool = False
    """Whether a ready member takes writes. A restored copy must also hold the whole backup."""
    pending_message: str = ""
    """What still differs from the instance, in words. A status may be older than its spec, so this
    is empty only on evidence that the very values of the instance are in force."""
    logins_applied: bool = False
    """The engine has the instance's logins with their passwords, none of the dropped, and none at
    all while tenants are blocked."""
    endpoints: Mapping[str, Address] = field(default_factory=dict)
    details: Mapping[str, str] = field(default_factory=dict)
    failure: str = ""
    """Why it will never get there: a restore or an upgrade has failed."""
    archive_problem: str | None = None
    upgraded: bool = False
    """Its data has been converted to the instance's major version, and cannot be taken back."""
    at_connection_limit: bool = False
    """It serves, but tenants have used every connection that they may open."""
    unlogged_tables: UnloggedTables | None = None


@dataclass(frozen=True)
class CompletedBackup:
    """A backup that its operator or job has finished."""

    id: str = ""
    """The backup's ID, if that differs from its name."""
    folders: Sequence[str] = ()
    """The backup's folders, if they differ from `BucketFolder.backup_folder`."""
    facts: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class MetricQuery:
    """PromQL with one series for each `pod`. `$pods` selects the members."""

    expression: str
    """For a rate, this is a counter's name and labels."""
    limit: float | None = None


class CustomOperationHandler(Protocol):
    """A workload's `Custom` operations. Each changes the instance's `desired_state`."""

    def desired_state_for(
        self, instance: InstanceSpec, live: LiveObjects, request: CustomOperationRequest
    ) -> Json:
        """Returns the desired state from its start on. `RefusedError` if it cannot be done."""

    def progress(
        self, instance: InstanceSpec, live: LiveObjects, request: CustomOperationRequest
    ) -> CustomOperationProgress:
        """Reports the operation's progress. `DriverError` if it has failed."""

    def desired_state_after_rollback(
        self, instance: InstanceSpec, request: CustomOperationRequest, before: Json
    ) -> Json:
        """Returns the desired state once it has failed."""

    def pod_annotations(
        self, instance: InstanceSpec, live: LiveObjects
    ) -> dict[str, dict[str, str | None]]:
        """Returns the annotations to set, or with None to remove, by pod name."""


class Workload(ABC):
    """Describes a family. It gains capabilities by also subclassing the `Supports…` protocols."""

    blueprint: Blueprint
    """Offers only what this plane carries out."""
    version_series: Sequence[str]
    operators: Sequence[RequiredOperator] = ()
    kinds: Sequence[ApiType]
    """All that it renders but Secrets, Services and Jobs. They are removed from last to first."""
    roles: Mapping[str, UserAccess | None]
    internal_roles: Sequence[str] = ()
    """Further passwords in the engine's own Secret, which no tenant gets."""
    ports: Sequence[int]
    """Those of its pods that the project may reach."""
    main_container: str
    """The one whose log and consumption tenants see."""
    tls_negotiation = "direct"
    backup_format: str
    capabilities: Sequence[Capability] = ()
    break_glass_login = ""
    """The superuser that it renders from `superuser_password`, if it has one."""
    max_members: MemberLimit | None = None
    reserved_connections = 0
    """How many of those that its `connections` metric allows no tenant can use."""
    tls_secret_labels: Mapping[str, str] = {}
    """For the TLS Secret, if the operator needs any to watch it."""
    custom_operations: CustomOperationHandler | None = None
    kinds_finalized_by_engine: Sequence[ApiType] = ()
    """Kinds whose finalizers only a running engine lifts. Its removal does not wait for that."""

    @abstractmethod
    def build_manifests(self, instance: InstanceSpec) -> list[Json]: ...

    def manifests_to_apply(self, instance: InstanceSpec, live: LiveObjects) -> list[Json]:
        """Returns what to apply given the live objects, such as a Job that must finish first."""
        return self.build_manifests(instance)

    @abstractmethod
    def observe(self, instance: InstanceSpec, live: LiveObjects) -> ObservedState: ...

    def build_backup_manifests(self, instance: InstanceSpec, name: str) -> list[Json]:
        """Returns the objects that take one backup. They are removed once it is recorded."""
        raise NotImplementedError

    def backup_manifests_to_apply(
        self, instance: InstanceSpec, name: str, live: LiveObjects
    ) -> list[Json]:
        """Returns the backup's objects given the live ones, such as a Job beside the primary."""
        return self.build_backup_manifests(instance, name)

    def poll_backup(
        self, instance: InstanceSpec, name: str, live: LiveObjects
    ) -> CompletedBackup | None:
        """Returns the finished backup, or None while it runs. `DriverError` if it failed."""
        raise NotImplementedError

    @abstractmethod
    def connection_values(
        self, engine: Engine, credential: ServiceCredential, endpoint: ServiceEndpoint
    ) -> dict[str, str]: ...

    def username(self, engine: Engine, role: str) -> str | None:
        """Returns the role's username, or None if this service lacks the role."""
        return role

    def client_username(self, instance: InstanceSpec, username: str) -> str:
        """Returns the name that clients log in as, which an operator may have to prefix."""
        return username

    def default_endpoint(self, instance: InstanceSpec, role: str) -> str | None:
        return None

    def read_login_parameters(self, instance: InstanceSpec, live: LiveObjects) -> Json:
        """Returns the parameters that its logins depend on, read from its objects alone."""
        return {}

    def build_privilege_manifests(self, instance: InstanceSpec) -> list[Json]:
        """Returns the objects, or parts of them, that update a retained engine's privileges."""
        return []

    def settings_problem(self, engine: Engine) -> str | None:
        return None

    def certificate_hosts(self, instance: InstanceSpec, live: LiveObjects) -> list[str]:
        """Returns the certificate's hosts, beyond the Services of the engine's namespace."""
        return []

    def volume_labels(self, name: str) -> list[dict[str, str]]:
        """Returns label selectors for the volumes of the named copy."""
        return [{Label.PART: name}]

    def volume_claims_to_expand(self, instance: InstanceSpec, live: LiveObjects) -> list[Json]:
        """Returns the members' claims, if the operator does not grow them while one is down."""
        return []

    def is_pod_outdated(self, instance: InstanceSpec, live: LiveObjects, pod: Json) -> bool:
        """Whether its operator would give a successor of this pod another size.

        Asked of members that fail to run and belong to no StatefulSet. Such a one is deleted.
        """
        return False

    def leftover_selectors(self, name_prefix: str) -> dict[ApiType, dict[str, str]]:
        """Returns selectors for the objects that the operator leaves behind after deletion."""
        return {}

    def metric_queries(self, instance: InstanceSpec) -> dict[str, MetricQuery]:
        """Returns queries by metric. The kubelet reports `cpu`, `memory` and `storage`."""
        return {}

    def format_log(self, log: str) -> str:
        return log


@runtime_checkable
class SupportsBackupSchedule(Protocol):
    def list_scheduled_backups(self, instance: InstanceSpec, live: LiveObjects) -> list[str]:
        """Lists the backups that the workload's operator began by itself."""


@runtime_checkable
class SupportsSwitchover(Protocol):
    def build_promotion_patch(
        self, instance: InstanceSpec, live: LiveObjects, member: str
    ) -> tuple[ApiType, Json] | None:
        """Returns a status patch for the object named as the instance, or None once it is made."""


@runtime_checkable
class SupportsArchive(Protocol):
    def build_archive_job(self, instance: InstanceSpec) -> Json:
        """Returns a Job that sends every commit so far to the archive."""

    def recovery_window(
        self, list_folder: FolderLister, store: BucketFolder, backup: BackupManifest
    ) -> RecoveryWindow: ...

    def prunable_archive_keys(
        self,
        bucket: Bucket,
        store: BucketFolder,
        needed: Sequence[BackupManifest],
        live_data_id: str | None,
    ) -> list[str]:
        """Returns the keys of what the archive holds beyond these backups' needs."""
