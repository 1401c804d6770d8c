"""The cluster-scoped kinds that plans and services refer to."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from contract.kinds.blueprint import Blueprint
from contract.meta import (
    IMMUTABLE,
    Column,
    ConditionedStatus,
    Model,
    Resource,
    condition_column,
    our_type,
)

VERIFIED = "Verified"


class BlueprintRef(Model):
    expected_digest: str | None = None
    """When set, the class is Verified only while the controller's blueprint has this digest."""


class ClassSpec(Model):
    family: Annotated[str, IMMUTABLE] = Field(min_length=1, max_length=63)
    """The engine family, such as `postgresql`."""
    revision: str = Field(min_length=1, max_length=63)
    """Change it whenever anything else changes."""
    blueprint: BlueprintRef = Field(default_factory=BlueprintRef)
    """Which blueprint the provider expects."""


class ClassStatus(ConditionedStatus):
    blueprint: Blueprint | None = None
    """The family's parameters, roles, endpoints and operations."""
    blueprint_digest: str | None = None
    """The digest of that blueprint."""


class ManagedServiceClass(Resource):
    """An engine that the provider offers. Plans size it."""

    API = our_type("ManagedServiceClass", "managedserviceclasses", namespaced=False)
    COLUMNS = (
        Column("Family", ".spec.family"),
        Column("Revision", ".spec.revision"),
        condition_column("Verified", VERIFIED),
    )

    spec: ClassSpec
    """The engine and its revision."""
    status: ClassStatus = Field(default_factory=ClassStatus)
    """Written by the controller."""

    @property
    def verified(self) -> bool:
        return self.status.holds(VERIFIED)


class ConnectivitySpec(Model):
    description: str = Field("", max_length=300)
    """From where services of this class can be reached, in words that tenants read."""


class ConnectivityClass(Resource):
    """A way in which services are reached."""

    API = our_type("ConnectivityClass", "connectivityclasses", namespaced=False)
    COLUMNS = (Column("Description", ".spec.description"),)

    spec: ConnectivitySpec = Field(default_factory=ConnectivitySpec)
    """What the class means."""


class DataPlaneSpec(Model):
    driver: Annotated[Literal["local"], IMMUTABLE]
    """How engines run. `local`: as processes on the controller's own machine."""
    families: list[str]
    """The families that may be placed here."""
    lifecycle: Literal["Active", "Paused", "Draining"] = "Active"
    """Only an Active plane takes new services."""


class BundleStatus(Model):
    family: str
    """The engine family."""
    ready: bool
    """Whether this plane can run it."""
    message: str = ""
    """Why not."""


class DataPlaneStatus(Model):
    ready: bool = False
    """Whether every family is ready."""
    bundles: list[BundleStatus] = []
    """Readiness of each family."""
    last_observed_at: datetime | None = None
    """The controller's heartbeat."""


class ServiceDataPlane(Resource):
    """A place where engines run."""

    API = our_type("ServiceDataPlane", "servicedataplanes", namespaced=False)
    SHORT_NAMES = ("sdp",)
    COLUMNS = (
        Column("Driver", ".spec.driver"),
        Column("Lifecycle", ".spec.lifecycle"),
        Column("Ready", ".status.ready", "boolean"),
    )

    spec: DataPlaneSpec
    """What the plane runs."""
    status: DataPlaneStatus = Field(default_factory=DataPlaneStatus)
    """Written by the controller."""

    def takes(self, family: str) -> bool:
        return self.spec.lifecycle == "Active" and any(
            bundle.family == family and bundle.ready for bundle in self.status.bundles
        )
