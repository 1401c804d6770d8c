"""A broker's offerings and plans as the controller last read them, and the provider's presets."""

from typing import Annotated

from pydantic import Field

from chandlery.contract.meta import IMMUTABLE, Column, FreeForm, Model, NameRef, Resource, our_type
from chandlery.contract.names import OWN_GROUP


class ListedSpec(Model):
    broker_ref: NameRef
    """The broker."""
    external_id: str
    """The broker's ID for it, by which it is followed through renames."""
    external_name: str
    """The broker's name for it."""
    display_name: str
    """Its name for people."""
    description: str
    """What the broker says of it."""


class ListedStatus(Model):
    removed_from_broker_catalog: bool = False
    """Then it takes no new services, and goes once its last one has."""


class OfferingSpec(ListedSpec):
    tags: list[str] = []
    """Words to find it by."""
    documentation_url: str | None = None
    """Where to read more."""


class Schemas(Model):
    create: str | None = None
    """JSON Schema of a new service's parameters, as text."""
    update: str | None = None
    """Of those that an edit may change."""
    bind: str | None = None
    """Of a binding's."""


class ListedPlanSpec(ListedSpec):
    class_ref: NameRef
    """Its offering."""
    position: int
    """Where the broker lists it."""
    free: bool
    """Whether the broker says that it costs nothing."""
    costs: list[str] = []
    """What it costs, in the broker's own figures."""
    bullets: list[str] = []
    """What it includes."""
    bindable: bool
    """Whether its services give credentials."""
    plan_updatable: bool
    """Whether its services can move to another plan."""
    maximum_polling_seconds: int | None = None
    """How long the broker's work may take."""
    maintenance_version: str | None = None
    """The version that its services can be upgraded to."""
    schemas: Schemas = Field(default_factory=Schemas)
    """What parameters it takes. Where there is none, the broker alone judges them."""


_COLUMNS = (
    Column("External name", ".spec.externalName"),
    Column("Broker", ".spec.brokerRef.name"),
    Column("Removed", ".status.removedFromBrokerCatalog", "boolean"),
)


class ListedClass(Resource):
    COLUMNS = (*_COLUMNS, Column("Description", ".spec.description"))

    spec: OfferingSpec
    """Written by the controller, from the broker's catalog."""
    status: ListedStatus = Field(default_factory=ListedStatus)
    """Written by the controller."""


class ListedPlan(Resource):
    COLUMNS = (*_COLUMNS, Column("Class", ".spec.classRef.name"))

    spec: ListedPlanSpec
    """Written by the controller, from the broker's catalog."""
    status: ListedStatus = Field(default_factory=ListedStatus)
    """Written by the controller."""


class ClusterBrokerClass(ListedClass):
    """An offering of a ClusterServiceBroker."""

    API = our_type("ClusterBrokerClass", "clusterbrokerclasses", namespaced=False, group=OWN_GROUP)


class BrokerClass(ListedClass):
    """An offering of a project's own ServiceBroker."""

    API = our_type("BrokerClass", "brokerclasses", group=OWN_GROUP)


class ClusterBrokerPlan(ListedPlan):
    """A plan of a ClusterBrokerClass."""

    API = our_type("ClusterBrokerPlan", "clusterbrokerplans", namespaced=False, group=OWN_GROUP)


class BrokerPlan(ListedPlan):
    """A plan of a BrokerClass."""

    API = our_type("BrokerPlan", "brokerplans", group=OWN_GROUP)


class PresetSpec(Model):
    plan_ref: Annotated[NameRef, IMMUTABLE]
    """The ClusterBrokerPlan, by its `metadata.name`."""
    display_name: str = Field("", max_length=80)
    """Its name for people. Default: its own name."""
    description: str = Field("", max_length=300)
    """One line for its card. Default: the plan's."""
    parameters: FreeForm = {}
    """Merged beneath a new service's own, once. Every tenant can read them."""


class BrokerPreset(Resource):
    """A broker's plan with parameters filled in. Services name it as they would a plan."""

    API = our_type("BrokerPreset", "brokerpresets", namespaced=False, group=OWN_GROUP)
    COLUMNS = (Column("Plan", ".spec.planRef.name"), Column("Description", ".spec.description"))

    spec: PresetSpec
    """The plan and its parameters."""
