"""Where engines run, and whether each family can run there."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from contract.kinds.common import Isolation, UsedStatus
from contract.meta import IMMUTABLE, Column, Model, Quantity, Resource, condition_column, our_type

READY = "Ready"


class Runner(Model):
    image: str | None = None
    """The image that installs the engine's operator. The local plane needs none."""
    version: str | None = None
    """When set, the bundle is ready only while the family's adapter has this version."""


class BundleSpec(Model):
    revision: str = Field(min_length=1, max_length=63, pattern=r"^[A-Za-z0-9._+-]+$")
    """Change it whenever anything else changes."""
    runner: Runner = Field(default_factory=Runner)
    """What runs the family."""


class ServiceFamilyBundle(Resource):
    """Attests what one family needs on a data plane. It is named after the family."""

    API = our_type("ServiceFamilyBundle", "servicefamilybundles", namespaced=False)
    COLUMNS = (
        Column("Revision", ".spec.revision"),
        condition_column("Ready", READY),
        condition_column("Message", READY, "message"),
    )

    spec: BundleSpec
    """What the provider expects."""
    status: UsedStatus = Field(default_factory=UsedStatus)
    """Written by the controller. Nothing new is placed unless it is `Ready`."""


class DataPlaneSpec(Model):
    driver: Annotated[Literal["local"], IMMUTABLE]
    """How engines run. `local`: as processes on the controller's own machine."""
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


class DataPlaneStatus(UsedStatus):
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

    API = our_type("ServiceDataPlane", "servicedataplanes", namespaced=False)
    SHORT_NAMES = ("sdp",)
    COLUMNS = (
        Column("Driver", ".spec.driver"),
        Column("Lifecycle", ".spec.lifecycle"),
        Column("Services", ".status.services", "integer"),
        Column("Ready", ".status.ready", "boolean"),
    )

    spec: DataPlaneSpec
    """What the plane runs."""
    status: DataPlaneStatus = Field(default_factory=DataPlaneStatus)
    """Written by the controller."""

    @property
    def storage_classes(self) -> set[str]:
        return {*self.spec.storage_roles.values(), *self.spec.storage_budgets}
