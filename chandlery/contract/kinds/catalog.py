"""The classes that plans and services refer to."""

from typing import Annotated

from pydantic import Field

from chandlery.contract.kinds.blueprint import Blueprint
from chandlery.contract.kinds.common import InUseStatus
from chandlery.contract.meta import (
    IMMUTABLE,
    Model,
    PrinterColumn,
    Resource,
    build_api_type,
    condition_column,
)

VERIFIED = "Verified"


class BlueprintRef(Model):
    expected_digest: str | None = None
    """When set, the class is Verified only while the controller's blueprint has this digest."""


class ClassSpec(Model):
    family: Annotated[str, IMMUTABLE] = Field(min_length=1, max_length=63)
    """The engine family, such as `postgresql`."""
    revision: str = Field(min_length=1, max_length=63, pattern=r"^[A-Za-z0-9._+-]+$")
    """A label for this version of the spec. Change it whenever any other field changes."""
    blueprint: BlueprintRef = Field(default_factory=BlueprintRef)
    """Which blueprint the provider expects."""


class ClassStatus(InUseStatus):
    blueprint: Blueprint | None = None
    """The family's parameters, roles, endpoints and operations."""
    blueprint_digest: str | None = None
    """The digest of `status.blueprint`, which `spec.blueprint.expectedDigest` must match if set."""


class ManagedServiceClass(Resource):
    """An engine that the provider offers. ManagedServicePlans define its sizes."""

    API = build_api_type("ManagedServiceClass", "managedserviceclasses", namespaced=False)
    COLUMNS = (
        PrinterColumn("Family", ".spec.family"),
        PrinterColumn("Revision", ".spec.revision"),
        condition_column("Verified", VERIFIED),
    )

    spec: ClassSpec
    """The engine family and the class's revision."""
    status: ClassStatus = Field(default_factory=ClassStatus)
    """The class's state, written by the controller."""

    @property
    def verified(self) -> bool:
        return self.status.is_true(VERIFIED)


class ConnectivitySpec(Model):
    description: str = Field("", max_length=300)
    """Text for tenants that says from where services of this class can be reached."""


class ConnectivityClass(Resource):
    """A kind of network access to services, which plans allow and services choose."""

    API = build_api_type("ConnectivityClass", "connectivityclasses", namespaced=False)
    COLUMNS = (PrinterColumn("Description", ".spec.description"),)

    spec: ConnectivitySpec = Field(default_factory=ConnectivitySpec)
    """The description of the connectivity class."""
