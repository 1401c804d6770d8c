"""The inputs from which a workload renders its manifests."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from pydantic import Field

from chandlery.adapters.pki import KeyPair
from chandlery.contract.kinds.data_plane import KubernetesSettings
from chandlery.contract.kinds.service_status import Address, EffectiveConfiguration
from chandlery.contract.kinds.user import UserAccess
from chandlery.contract.meta import ApiType, Json, Model
from chandlery.contract.names import MANAGER, Label, digest, engines_namespace
from chandlery.contract.rules.entitlements import BackupPolicy, backup_policy
from chandlery.contract.rules.plans import image_release
from chandlery.controller.planes.interface import CustomOperationRequest, Engine, EngineId


def engine_name_prefix(engine: EngineId) -> str:
    """Returns at most 19 characters, starting with a letter: operators add long suffixes."""
    name = engine.name if engine.name[0].isalpha() else f"s{engine.name}"
    return f"{name[:10].rstrip('-')}-{digest(engine.uid)}"


@dataclass(frozen=True)
class InstanceLogin:
    role: str
    username: str
    password: str = field(repr=False)
    access: UserAccess | None
    """None for a role that owns the data."""
    old_password: str | None = field(default=None, repr=False)
    """During a rotation. It goes on working too, if the engine can hold two passwords."""


class BucketFolder(Model):
    """One engine's folder in an S3 bucket."""

    endpoint: str
    bucket: str
    region: str
    root: str
    """The folder, with no slash at either end."""
    secret: str
    """In the engine's namespace, with `S3_ACCESS_KEY_ID` and `S3_SECRET_ACCESS_KEY`."""

    def backup_folder(self, backup: str) -> str:
        return f"{self.root}/backups/{backup}"


class BackupManifest(Model):
    """The record that is stored beside a complete backup."""

    name: str
    id: str
    folders: list[str]
    """Every folder that belongs to the backup."""
    facts: dict[str, str]
    """What its family needs to restore it."""
    size_bytes: int
    parameters: Json
    """The parameters of the service that was backed up."""


class RestoreOrigin(Model):
    engine: EngineId
    store: BucketFolder
    backup: BackupManifest
    target_time: datetime | None = Field(default=None, alias="moment")
    archive_end: str = ""
    """For a drill: the archive's last file when it began, which it must replay."""

    @property
    def folder(self) -> str:
        return self.store.backup_folder(self.backup.name)


@dataclass(frozen=True)
class InstanceSpec:
    """One copy of a service's engine: the one that serves, one being restored, or a drill's."""

    engine: Engine
    name: str
    """At most 24 characters. A restore in place brings a copy with another name."""
    data_id: str
    release: str
    is_serving: bool
    """False while it is being filled from `origin`. Render what loads a backup only then."""
    is_drill: bool
    """Whether this is a drill's copy, which has one member and no backups."""
    origin: RestoreOrigin | None
    store: BucketFolder | None
    """None until the service's store is found, and for a drill."""
    logins: Sequence[InstanceLogin]
    dropped_usernames: Sequence[str]
    """Usernames that must no longer work."""
    tenants_blocked: bool
    """No tenant may log in or write: the final backup is being taken."""
    retained: bool
    """Its service is gone, so nothing is backed up or archived any more."""
    superuser_password: str | None = field(repr=False)
    """The break-glass password, while that is on."""
    plane_settings: KubernetesSettings
    tls: KeyPair = field(repr=False)
    """Also in the Secret `tls_secret`, as tls.crt and tls.key, with ca.crt."""
    desired_state: Json = field(default_factory=dict)
    """What `Custom` operations have left in force, in the workload's own terms."""
    request: CustomOperationRequest | None = None
    """The `Custom` operation that is running."""

    @property
    def configuration(self) -> EffectiveConfiguration:
        return self.engine.configuration

    @property
    def namespace(self) -> str:
        return engines_namespace(self.engine.id.namespace)

    @property
    def name_prefix(self) -> str:
        """Returns the prefix of every object's name. Tenant-facing names have no per-copy part."""
        return engine_name_prefix(self.engine.id)

    @property
    def member_count(self) -> int:
        return 1 if self.is_drill else self.configuration.instances

    @property
    def labels(self) -> dict[str, str]:
        """Returns the labels of its objects, which every pod and volume must carry too."""
        return {Label.MANAGED_BY: MANAGER, Label.SERVICE_UID: self.engine.id.uid} | self.selector

    @property
    def selector(self) -> dict[str, str]:
        return {Label.PART: self.name}

    @property
    def tls_secret(self) -> str:
        return f"{self.name}-tls"

    @property
    def wants_backups(self) -> bool:
        return backup_policy(self.engine.plan, self.configuration.parameters) is not None

    @property
    def active_backup_policy(self) -> BackupPolicy | None:
        on = self.store and self.is_serving and not self.retained
        return backup_policy(self.engine.plan, self.configuration.parameters) if on else None

    @property
    def resources(self) -> Json:
        size = {"cpu": self.configuration.cpu, "memory": self.configuration.memory}
        return {"requests": size, "limits": size}

    def image(self, repository: str, variant: str = "") -> str:
        """Returns the plan's image for this release, or else that tag of the repository."""
        allowed = self.engine.plan.allowed_images
        named = (image for image in allowed if image_release(image) == self.release)
        return next(named, f"{repository}:{self.release}{variant}")

    def service_host(self, service: str) -> str:
        return f"{service}.{self.namespace}.svc.{self.plane_settings.cluster_domain}"

    def service_address(self, service: str, port: int) -> Address:
        return Address(host=self.service_host(service), port=port)

    def build_manifest(
        self, api: ApiType, name: str, metadata: Mapping[str, Json] | None = None, **fields: object
    ) -> Json:
        """Builds one of the instance's objects. `metadata` adds labels or annotations."""
        extra = dict(metadata or {})
        labels = self.labels | extra.pop("labels", {})
        meta = {"name": name, "namespace": self.namespace, "labels": labels, **extra}
        return {"apiVersion": api.api_version, "kind": api.kind, "metadata": meta, **fields}
