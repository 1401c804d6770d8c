"""Where engines run, and whether each family can run there."""

from datetime import datetime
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


class BundleRunner(Model):
    image: str | None = None
    """The image that installs the engine's operator. The local plane needs none."""
    version: str | None = None
    """When set, the bundle is ready only while the family's adapter has this version."""


class BundleSpec(Model):
    revision: str = Field(min_length=1, max_length=63, pattern=r"^[A-Za-z0-9._+-]+$")
    """Change it whenever anything else changes."""
    runner: BundleRunner = Field(default_factory=BundleRunner)
    """What runs the family."""


class ServiceFamilyBundle(Resource):
    """Attests what one family needs on a data plane. It is named after the family."""

    API = build_api_type("ServiceFamilyBundle", "servicefamilybundles", namespaced=False)
    COLUMNS = (
        PrinterColumn("Revision", ".spec.revision"),
        condition_column("Ready", READY),
        condition_column("Message", READY, "message"),
    )

    spec: BundleSpec
    """What the provider expects."""
    status: InUseStatus = Field(default_factory=InUseStatus)
    """Written by the controller. Nothing new is placed unless it is `Ready`."""


class BackupStoreSpec(Model):
    endpoint: str = Field(pattern=r"^https?://[^/ ]+/?$", max_length=300)
    """Where it speaks S3."""
    bucket: str = Field(pattern=r"^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$")
    """It must exist. Each service gets a folder of its own."""
    region: str = Field("us-east-1", pattern=r"^[A-Za-z0-9_-]{1,63}$")
    """For signing requests."""
    secret_name: str = Field(min_length=1, max_length=253)
    """In chandlery-system, with AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."""


class GatewayRef(Model):
    name: str = Field(min_length=1, max_length=253)
    """The Gateway. Its listeners must pass TLS through, and admit routes from engines."""
    namespace: str = Field(min_length=1, max_length=63)
    """Where it is, and its pods too."""


class KubernetesSettings(Model):
    backup_store: BackupStoreSpec | None = None
    """For plans whose `backup.objectStoreSource` is `Plane`."""
    prometheus_url: str | None = Field(None, pattern=r"^https?://[^ ]+$", max_length=300)
    """Where charts and warnings come from. Absent: services have none."""
    monitoring_namespace: str | None = Field(None, min_length=1, max_length=63)
    """Its pods may reach every port of an engine, to scrape it."""
    operator_namespaces: dict[str, str] = {}
    """By family: where its operator runs, if not where the example cluster installs it. Pods
    there may reach every port of that family's engines."""
    gateway: GatewayRef | None = None
    """Gives the plane the capability `gateway`."""
    load_balancers: bool = False
    """Whether the cluster gives public addresses to Services of that type."""
    cluster_domain: str = Field("cluster.local", pattern=r"^[a-z0-9]([-a-z0-9.]{0,60}[a-z0-9])?$")
    """The cluster's DNS domain."""


class DataPlaneSpec(Model):
    driver: Annotated[Literal["local", "kubernetes"], IMMUTABLE]
    """How engines run. `local`: as processes on the controller's own machine. `kubernetes`: in
    this cluster, under their operators."""
    kubernetes: KubernetesSettings | None = None
    """What that driver needs to know of the cluster."""
    families: list[str]
    """The families that may be placed here."""
    lifecycle: Literal["Active", "Paused", "Draining"] = "Active"
    """Only an Active plane takes new services. Those it has go on."""
    storage_roles: dict[str, str] = {}
    """The storage class for each role that plans name."""
    storage_budgets: dict[str, Quantity] = {}
    """How much of each storage class may be booked. A class that is not here has no limit."""
    allowed_projects: list[str] = []
    """The projects whose services may be placed here. Empty: all."""
    connectivity_classes: list[str] = []
    """The connectivity classes that this plane serves. Empty: all."""


class BundleStatus(Model):
    family: str
    """The engine family."""
    ready: bool
    """Whether this plane can run it."""
    message: str = ""
    """Why not."""
    lines: list[str] = []
    """The version lines that it can run."""
    installed: bool = True
    """False if its programs are missing from the machine. The plane's other families go on."""
    most_members: int | None = None
    """The most members that a service of it can have here."""
    beyond: str = ""
    """What more members would be, such as `Galera`."""


class DataPlaneStatus(InUseStatus):
    ready: bool = False
    """Whether every installed family is ready."""
    bundles: list[BundleStatus] = []
    """Readiness of each family."""
    isolation: Isolation = Isolation.NAMESPACE_SHARED_NODES
    """How far tenants are kept apart here."""
    capabilities: list[str] = []
    """What the plane can do, of the things that plans and services may need."""
    booked_bytes: dict[str, int] = {}
    """Storage that services and retained engines have booked, by class."""
    last_observed_at: datetime | None = None
    """The controller's heartbeat."""


class ServiceDataPlane(Resource):
    """A place where engines run."""

    API = build_api_type("ServiceDataPlane", "servicedataplanes", namespaced=False)
    SHORT_NAMES = ("sdp",)
    COLUMNS = (
        PrinterColumn("Driver", ".spec.driver"),
        PrinterColumn("Lifecycle", ".spec.lifecycle"),
        PrinterColumn("Services", ".status.services", "integer"),
        PrinterColumn("Ready", ".status.ready", "boolean"),
    )

    spec: DataPlaneSpec
    """What the plane runs."""
    status: DataPlaneStatus = Field(default_factory=DataPlaneStatus)
    """Written by the controller."""

    @property
    def storage_classes(self) -> set[str]:
        return {*self.spec.storage_roles.values(), *self.spec.storage_budgets}
