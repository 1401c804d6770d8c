"""Loads brokers' offerings and plans from the mirror."""

import re
from collections import Counter
from dataclasses import dataclass

from chandlery.contract.errors import Problem
from chandlery.contract.kinds import ManagedService
from chandlery.contract.kinds.binding import BindingSpec
from chandlery.contract.kinds.broker import READY
from chandlery.contract.kinds.broker_catalog import BaseBrokerClass
from chandlery.contract.meta import NameRef
from chandlery.contract.rules.brokers import brokered_services
from chandlery.contract.rules.brokers.broker_catalog import (
    BrokerCatalog,
    BrokerPlanChoice,
    qualified_plan_name,
)
from chandlery.contract.text import matches_query
from chandlery.core.mirror.models import (
    ClusterBroker,
    ClusterBrokerClass,
    ClusterBrokerPlan,
    Preset,
    ProjectBroker,
    ProjectBrokerClass,
    ProjectBrokerPlan,
    R_co,
    TypedMirroredObject,
)


def _list_resources(
    model: type[TypedMirroredObject[R_co]], namespace: str = "", **filters: str
) -> list[R_co]:
    rows = model.objects.filter(namespace=namespace, **filters).order_by("name")
    return [row.resource for row in rows]


def load_broker_catalog(namespace: str = "") -> BrokerCatalog:
    """Loads the provider's brokers and, given a namespace, that project's own."""
    shared = _list_resources(ClusterBroker)
    private = _list_resources(ProjectBroker, namespace) if namespace else []
    classes = _list_resources(ClusterBrokerClass) if shared else []
    plans = _list_resources(ClusterBrokerPlan) if shared else []
    if private:
        classes += _list_resources(ProjectBrokerClass, namespace)
        plans += _list_resources(ProjectBrokerPlan, namespace)
    presets = _list_resources(Preset) if shared else []
    return BrokerCatalog([*shared, *private], classes, plans, presets)


def get_current_choice(service: ManagedService) -> BrokerPlanChoice | None:
    """Returns the plan of a brokered service, without loading the whole broker catalog."""
    if (instance := service.status.brokered) is None:
        return None
    plan_name = instance.terms.plan.name
    for namespace, brokers, classes, plans in (
        ("", ClusterBroker, ClusterBrokerClass, ClusterBrokerPlan),
        (service.namespace, ProjectBroker, ProjectBrokerClass, ProjectBrokerPlan),
    ):
        for broker in _list_resources(brokers, namespace, uid=instance.broker_uid):
            for plan in _list_resources(plans, namespace, name=plan_name):
                offerings = _list_resources(classes, namespace, name=plan.spec.class_ref.name)
                return brokered_services.current_choice(
                    service, BrokerCatalog([broker], offerings, [plan])
                )
    return None


@dataclass(frozen=True)
class BrokeredOffer:
    name: str
    """The name used in URLs and the REST API."""
    choice: BrokerPlanChoice
    unavailable: Problem | None

    @property
    def default_role(self) -> str | None:
        """The role of a binding that needs no parameters, or None if there can be none."""
        role = brokered_services.BROKERED_ROLE
        binding = BindingSpec(service_ref=NameRef(name="any"), role=role)
        return None if any(brokered_services.binding_problems(self.choice, binding)) else role

    @property
    def price(self) -> str:
        plan = self.choice.plan.spec
        return ", ".join(plan.costs) or ("Free" if plan.free else "Not stated")


@dataclass(frozen=True)
class OfferingTile:
    """One offering, as a tile of the catalog."""

    offering: BaseBrokerClass
    offers: list[BrokeredOffer]

    @property
    def broker_unavailable(self) -> bool:
        """Whether its broker failed to answer, when last asked."""
        return not self.offers[0].choice.broker.status.is_true(READY)

    def matches(self, query: str) -> bool:
        spec = self.offering.spec
        about = (
            f"{offer.name} {offer.choice.title} {offer.choice.description}" for offer in self.offers
        )
        return matches_query(query, spec.display_name, spec.description, *spec.tags, *about)


def build_offering_tiles(catalog: BrokerCatalog, unavailable: Problem | None) -> list[OfferingTile]:
    """Groups plans by offering, using the broker's names if they are unique and URL-safe."""
    choices = [choice for choice in catalog.choices if choice.accepts_new_services]
    handles = [qualified_plan_name(e.offering.spec.external_name, e.external_name) for e in choices]
    uses, tiles = Counter(handles), dict[str, OfferingTile]()
    for choice, handle in zip(choices, handles, strict=True):
        valid = uses[handle] == 1 and re.fullmatch(r"[\w.-]{1,100}:[\w.-]{1,100}", handle, re.ASCII)
        tile = tiles.setdefault(choice.offering.name, OfferingTile(choice.offering, []))
        name = handle if valid else qualified_plan_name(choice.offering.name, choice.name)
        tile.offers.append(BrokeredOffer(name, choice, unavailable))
    return sorted(tiles.values(), key=lambda tile: tile.offering.spec.display_name.casefold())
