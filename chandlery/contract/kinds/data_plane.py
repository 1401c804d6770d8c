"""The kinds for data planes, where engines run, and for what each family needs on them."""

from datetime import datetime
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import Field

from chandlery.contract.kinds.common import InUseStatus, Isolation
from chandlery.contract.meta import (
    IMMUTABLE,
    Model,
    PrinterColumn,
    Quantity,
    Resource,
    build_api_type,
    condition_column,
)

READY = "Ready"

_OCTET, _GROUP = "(25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])", "[0-9A-Fa-f]{1,4}"
IPV4_CIDR_PATTERN = rf"({_OCTET}\.){{3}}{_OCTET}/(3[0-2]|[12]?[0-9])"
# Eight groups, or at most seven around one `::`.
_IPV6_FORMS = (
    f"({_GROUP}:){{7}}({_GROUP}|:)",
    *(f"({_GROUP}:){{{left}}}(:|(:{_GROUP}){{1,{7 - left}}})" for left in range(1, 7)),
    f":(:|(:{_GROUP}){{1,7}})",
)
CIDR_PATTERN = f"({IPV4_CIDR_PATTERN}|({'|'.join(_IPV6_FORMS)})/(12[0-8]|1[01][0-9]|[1-9]?[0-9]))"


class BundleRunner(Model):
    image: str | None = None
    """The image that installs the engine's operator. The local plane needs none."""
    version: str | None = None
    """When set, the bundle is ready only while the family's adapter has this version."""


class BundleSpec(Model):
    revision: str = Field(min_length=1, max_length=63, pattern=r"^[A-Za-z0-9._+-]+$")
    """A label for this version of the spec. Change it whenever any other field changes."""
    runner: BundleRunner = Field(default_factory=BundleRunner)
    """The operator image and adapter version that run the family."""


class ServiceFamilyBundle(Resource):
    """Declares what one family needs on a data plane. It is named after the family."""

    API = build_api_type("ServiceFamilyBundle", "servicefamilybundles", namespaced=False)
    COLUMNS = (
        PrinterColumn("Revision", ".spec.revision"),
        condition_column("Ready", READY),
        condition_column("Message", READY, "message"),
    )

    spec: BundleSpec
    """The bundle's revision, and the runner that the provider expects."""
    status: InUseStatus = Field(default_factory=InUseStatus)
    """The bundle's state, written by the controller. No new service of the family is placed unless
    it is `Ready`."""


class BackupStoreSpec(Model):
    endpoint: str = Field(pattern=r"^https?://[^/ ]+/?$", max_length=300)
    """The URL of the S3-compatible endpoint."""
    bucket: str = Field(pattern=r"^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$")
    """The name of an existing bucket. Each service gets its own prefix in it."""
    region: str = Field("us-east-1", pattern=r"^[A-Za-z0-9_-]{1,63}$")
    """The S3 region with which requests are signed."""
    secret_name: str = Field(min_length=1, max_length=253)
    """The Secret in `chandlery-system` with the keys AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.
    On a `local` plane, its key `ca.crt` may hold the endpoint's private CA."""


class GatewayRef(Model):
    name: str = Field(min_length=1, max_length=253)
    """The Gateway's name. Its listeners must use TLS passthrough, and allow routes from engines."""
    namespace: str = Field(min_length=1, max_length=63)
    """The namespace of the Gateway and of its pods."""


class KubernetesSettings(Model):
    backup_store: BackupStoreSpec | None = None
    """The object store for backups of plans whose `backup.objectStoreSource` is `Plane`."""
    prometheus_url: str | None = Field(None, pattern=r"^https?://[^ ]+$", max_length=300)
    """The URL of the Prometheus that supplies charts and warnings. If absent, services have none.
    """
    monitoring_namespace: str | None = Field(None, min_length=1, max_length=63)
    """The namespace whose pods may reach every port of an engine, to scrape metrics."""
    operator_namespaces: dict[str, str] = {}
    """The namespace of each family's operator, if it is not where the example cluster installs it.
    Pods there may reach every port of that family's engines."""
    gateway: GatewayRef | None = None
    """The Gateway through which services can be exposed. It gives the plane the capability
    `gateway`."""
    load_balancers: bool = False
    """Whether the cluster gives public addresses to Services of type LoadBalancer."""
    cluster_domain: str = Field("cluster.local", pattern=r"^[a-z0-9]([-a-z0-9.]{0,60}[a-z0-9])?$")
    """The cluster's DNS domain."""


class LocalSettings(Model):
    allowed_cidrs: list[Annotated[str, Field(pattern=f"^{CIDR_PATTERN}$")]] | None = Field(
        None, alias="allowedCIDRs", max_length=256
    )
    """The IPv4 and IPv6 ranges, such as `10.0.0.0/8`, from which clients may connect to services
    once the server has a public host. A service's `expose.allowedCIDRs` can only narrow them.
    Default: the server's own networks. An empty list admits no other machine."""
    backup_store: BackupStoreSpec | None = None
    """The object store that gets an encrypted copy of the installation's state, and of the backups
    of plans whose `backup.objectStoreSource` is `Plane`. If absent, they stay on this machine."""


class DataPlaneSpec(Model):
    driver: Annotated[Literal["local", "kubernetes"], IMMUTABLE]
    """How engines run. `local`: as processes on the controller's own machine. `kubernetes`: in
    this cluster, under their operators."""
    kubernetes: KubernetesSettings | None = None
    """Settings for the `kubernetes` driver."""
    local: LocalSettings | None = None
    """Settings for the `local` driver."""
    families: list[str]
    """The engine families that may be placed on this plane."""
    lifecycle: Literal["Active", "Paused", "Draining"] = "Active"
    """Whether the plane takes new services: only `Active` does. Existing services keep running."""
    storage_roles: dict[str, str] = {}
    """Maps each role that plans name in `capacity.storageRole` to a storage class."""
    storage_budgets: dict[str, Quantity] = {}
    """How much of each storage class may be reserved, such as `500Gi`. A class that is not listed
    has no limit."""
    allowed_projects: list[str] = []
    """The projects whose services may be placed on this plane. If empty, all may."""
    connectivity_classes: list[str] = []
    """The connectivity classes that this plane serves. If empty, it serves all."""


class BundleStatus(Model):
    family: str
    """The engine family."""
    ready: bool
    """Whether this plane can run the family."""
    message: str = ""
    """Why the family is not ready, if it is not."""
    lines: list[str] = []
    """The family's version series that this plane can run, such as `17`."""
    installed: bool = True
    """False if the family's programs are missing from the machine. Other families are unaffected.
    """
    most_members: int | None = None
    """The maximum number of members that a service of the family can have on this plane."""
    beyond: str = ""
    """The name of the topology that more than `mostMembers` would need, such as `Galera`."""


class BackupStoreStatus(Model):
    address: str | None = None
    """The URL of the plane's bucket. If absent, its backups are on this machine only."""
    problem: str | None = None
    """Why copies are not reaching that bucket, or are late."""
    pending_backups: int = 0
    """How many completed backups are not in that bucket yet."""
    pending_archive_bytes: int = 0
    """How much of the log archives is waiting, while there is a problem."""
    failing_own_stores: list[str] = []
    """Up to 20 services, as `project/name`, whose plan's or tenant's store has a problem."""

    @property
    def is_working(self) -> bool:
        return bool(self.address) and not (self.problem or self.failing_own_stores)


class CheckState(StrEnum):
    OK = "Ok"
    WARNING = "Warning"
    CRITICAL = "Critical"


class PlaneCheck(Model):
    name: str = Field(max_length=63)
    """The check's identifier, such as `disk-engines`."""
    title: str
    """What is checked, such as `Disk space`."""
    purpose: str = ""
    """A few words that tell checks with the same title apart."""
    state: CheckState
    """The result. Providers are notified when it gets worse, and when it is `Ok` again."""
    message: str
    """What was found, with the remedy if something is wrong."""
    since: datetime | None = None
    """When `state` last changed."""


class DiskStatus(Model):
    folders: list[str]
    """The folders on this disk, such as `home`, `engines` or `backups`."""
    level: str
    """`Ok`, `Low`, `NearlyFull` or `Full`, by free space or by free inodes."""
    total_bytes: int
    """The disk's size."""
    free_bytes: int
    """The free space, without Chandlery's reserve. Small changes are not published."""
    spare_bytes: int
    """How much can be written before the disk is nearly full."""

    @property
    def used_bytes(self) -> int:
        return self.total_bytes - self.free_bytes


class DataPlaneStatus(InUseStatus):
    ready: bool = False
    """Whether every installed family is ready."""
    bundles: list[BundleStatus] = []
    """Readiness of each family."""
    isolation: Isolation = Isolation.NAMESPACE_SHARED_NODES
    """How strongly this plane isolates tenants from each other."""
    unenforced: list[str] = []
    """What a `local` plane cannot enforce between services on its machine, each with its remedy."""
    capabilities: list[str] = []
    """The optional features that this plane supports, which plans and services may require."""
    public_host: str | None = None
    """The name or address at which other machines reach a `local` plane's services, if any."""
    allowed_cidrs: list[str] | None = Field(None, alias="allowedCIDRs")
    """The ranges in force while there is a public host: those of `spec.local.allowedCIDRs`, or
    else the server's own networks."""
    backup_store: BackupStoreStatus | None = None
    """The state of a `local` plane's backup store."""
    booked_bytes: dict[str, int] = {}
    """The bytes reserved by services and retained engines, by storage class."""
    last_observed_at: datetime | None = None
    """When the controller last observed the plane. It serves as the controller's heartbeat."""
    disks: list[DiskStatus] = []
    """The disks that a `local` plane writes to."""
    checks: list[PlaneCheck] = []
    """The health of what the plane relies on, as the Status page shows it."""

    def check(self, name: str) -> PlaneCheck | None:
        return next((check for check in self.checks if check.name == name), None)


class ServiceDataPlane(Resource):
    """A place where engines run: the controller's own machine, or this Kubernetes cluster."""

    API = build_api_type("ServiceDataPlane", "servicedataplanes", namespaced=False)
    SHORT_NAMES = ("sdp",)
    COLUMNS = (
        PrinterColumn("Driver", ".spec.driver"),
        PrinterColumn("Lifecycle", ".spec.lifecycle"),
        PrinterColumn("Services", ".status.services", "integer"),
        PrinterColumn("Ready", ".status.ready", "boolean"),
    )

    spec: DataPlaneSpec
    """The plane's driver, families, storage and limits."""
    status: DataPlaneStatus = Field(default_factory=DataPlaneStatus)
    """The plane's state, written by the controller."""

    @property
    def storage_classes(self) -> set[str]:
        return {*self.spec.storage_roles.values(), *self.spec.storage_budgets}
