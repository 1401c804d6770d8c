"""The kinds for a broker's offerings and plans, as last fetched, and for the provider's presets."""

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
    """The broker whose catalog lists this entry."""
    external_id: str
    """The broker's ID for this entry. It identifies the entry across renames."""
    external_name: str
    """The broker's name for this entry."""
    display_name: str
    """The entry's display name."""
    description: str
    """The broker's description of this entry."""


class BrokerEntryStatus(Model):
    removed_from_broker_catalog: bool = False
    """Whether the broker no longer lists this entry. If so, it takes no new services, and is
    deleted after its last service."""


class BrokerClassSpec(BrokerEntrySpec):
    tags: list[str] = []
    """Search keywords for the offering."""
    documentation_url: str | None = None
    """The URL of the offering's documentation."""


class BrokerPlanSchemas(Model):
    create: str | None = None
    """JSON Schema of a new service's parameters, as text."""
    update: str | None = None
    """JSON Schema of the parameters that an edit may change, as text."""
    bind: str | None = None
    """JSON Schema of a binding's parameters, as text."""


class BrokerPlanSpec(BrokerEntrySpec):
    class_ref: NameRef
    """The offering that the plan belongs to."""
    position: int
    """The plan's position in the broker's list."""
    free: bool
    """Whether the broker lists the plan as free."""
    costs: list[str] = []
    """The plan's prices, as the broker states them."""
    bullets: list[str] = []
    """The plan's features, as the broker lists them."""
    bindable: bool
    """Whether services of this plan can have bindings."""
    plan_updatable: bool
    """Whether services of this plan can move to another plan."""
    maximum_polling_seconds: int | None = None
    """How many seconds an asynchronous operation at the broker may take."""
    maintenance_version: str | None = None
    """The version that services of this plan can be upgraded to."""
    schemas: BrokerPlanSchemas = Field(default_factory=BrokerPlanSchemas)
    """The schemas of the plan's parameters. Where one is absent, only the broker validates them."""


_COLUMNS = (
    PrinterColumn("External name", ".spec.externalName"),
    PrinterColumn("Broker", ".spec.brokerRef.name"),
    PrinterColumn("Removed", ".status.removedFromBrokerCatalog", "boolean"),
)


class BaseBrokerClass(Resource):
    COLUMNS = (*_COLUMNS, PrinterColumn("Description", ".spec.description"))

    spec: BrokerClassSpec
    """The offering, copied from the broker's catalog by the controller."""
    status: BrokerEntryStatus = Field(default_factory=BrokerEntryStatus)
    """The offering's state, written by the controller."""


class BaseBrokerPlan(Resource):
    COLUMNS = (*_COLUMNS, PrinterColumn("Class", ".spec.classRef.name"))

    spec: BrokerPlanSpec
    """The plan, copied from the broker's catalog by the controller."""
    status: BrokerEntryStatus = Field(default_factory=BrokerEntryStatus)
    """The plan's state, written by the controller."""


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
    """The preset's display name. Default: its `metadata.name`."""
    description: str = Field("", max_length=300)
    """A one-line description for the preset's card. Default: the plan's description."""
    parameters: FreeForm = {}
    """Default parameters, applied once when a service is created. The service's own override them.
    Every tenant can read them."""


class BrokerPreset(Resource):
    """A broker's plan with default parameters. A service names it in `planRef`, like a plan."""

    API = build_api_type("BrokerPreset", "brokerpresets", namespaced=False, group=INTERNAL_GROUP)
    COLUMNS = (
        PrinterColumn("Plan", ".spec.planRef.name"),
        PrinterColumn("Description", ".spec.description"),
    )

    spec: PresetSpec
    """The plan and its default parameters."""
