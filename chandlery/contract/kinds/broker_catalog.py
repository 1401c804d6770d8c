"""A broker's offerings and plans as the controller last read them, and the provider's presets."""

from typing import Annotated

from pydantic import Field

from chandlery.contract.meta import (
    IMMUTABLE,
    FreeForm,
    Model,
    NameRef,
    PrinterColumn,
    Resource,
    build_api_type,
)
from chandlery.contract.names import INTERNAL_GROUP


class BrokerEntrySpec(Model):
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


class BrokerEntryStatus(Model):
    removed_from_broker_catalog: bool = False
    """Then it takes no new services, and goes once its last one has."""


class BrokerClassSpec(BrokerEntrySpec):
    tags: list[str] = []
    """Words to find it by."""
    documentation_url: str | None = None
    """Where to read more."""


class BrokerPlanSchemas(Model):
    create: str | None = None
    """JSON Schema of a new service's parameters, as text."""
    update: str | None = None
    """Of those that an edit may change."""
    bind: str | None = None
    """Of a binding's."""


class BrokerPlanSpec(BrokerEntrySpec):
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
    schemas: BrokerPlanSchemas = Field(default_factory=BrokerPlanSchemas)
    """What parameters it takes. Where there is none, the broker alone judges them."""


_COLUMNS = (
    PrinterColumn("External name", ".spec.externalName"),
    PrinterColumn("Broker", ".spec.brokerRef.name"),
    PrinterColumn("Removed", ".status.removedFromBrokerCatalog", "boolean"),
)


class BaseBrokerClass(Resource):
    COLUMNS = (*_COLUMNS, PrinterColumn("Description", ".spec.description"))

    spec: BrokerClassSpec
    """Written by the controller, from the broker's catalog."""
    status: BrokerEntryStatus = Field(default_factory=BrokerEntryStatus)
    """Written by the controller."""


class BaseBrokerPlan(Resource):
    COLUMNS = (*_COLUMNS, PrinterColumn("Class", ".spec.classRef.name"))

    spec: BrokerPlanSpec
    """Written by the controller, from the broker's catalog."""
    status: BrokerEntryStatus = Field(default_factory=BrokerEntryStatus)
    """Written by the controller."""


class ClusterBrokerClass(BaseBrokerClass):
    """An offering of a ClusterServiceBroker."""

    API = build_api_type(
        "ClusterBrokerClass", "clusterbrokerclasses", namespaced=False, group=INTERNAL_GROUP
    )


class BrokerClass(BaseBrokerClass):
    """An offering of a project's own ServiceBroker."""

    API = build_api_type("BrokerClass", "brokerclasses", group=INTERNAL_GROUP)


class ClusterBrokerPlan(BaseBrokerPlan):
    """A plan of a ClusterBrokerClass."""

    API = build_api_type(
        "ClusterBrokerPlan", "clusterbrokerplans", namespaced=False, group=INTERNAL_GROUP
    )


class BrokerPlan(BaseBrokerPlan):
    """A plan of a BrokerClass."""

    API = build_api_type("BrokerPlan", "brokerplans", group=INTERNAL_GROUP)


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

    API = build_api_type("BrokerPreset", "brokerpresets", namespaced=False, group=INTERNAL_GROUP)
    COLUMNS = (
        PrinterColumn("Plan", ".spec.planRef.name"),
        PrinterColumn("Description", ".spec.description"),
    )

    spec: PresetSpec
    """The plan and its parameters."""
