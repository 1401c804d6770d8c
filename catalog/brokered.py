"""What brokers offer, as the mirror has it."""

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
    table: type[TypedMirroredObject[R_co]], place: str = "", **having: str
) -> list[R_co]:
    rows = table.objects.filter(namespace=place, **having).order_by("name")
    return [row.resource for row in rows]


def load_broker_catalog(namespace: str = "") -> BrokerCatalog:
    """The provider's brokers, and with a namespace that project's own."""
    shared, own = (
        _list_resources(ClusterBroker),
        _list_resources(ProjectBroker, namespace) if namespace else [],
    )
    classes, plans = (
        (_list_resources(ClusterBrokerClass), _list_resources(ClusterBrokerPlan))
        if shared
        else ([], [])
    )
    if own:
        classes += _list_resources(ProjectBrokerClass, namespace)
        plans += _list_resources(ProjectBrokerPlan, namespace)
    return BrokerCatalog([*shared, *own], classes, plans, _list_resources(Preset) if shared else [])


def get_current_choice(service: ManagedService) -> BrokerPlanChoice | None:
    """The plan that a broker's service is on. Only its own rows of the market are read."""
    if (instance := service.status.brokered) is None:
        return None
    plan_name = instance.terms.plan.name
    for place, brokers, classes, plans in (
        ("", ClusterBroker, ClusterBrokerClass, ClusterBrokerPlan),
        (service.namespace, ProjectBroker, ProjectBrokerClass, ProjectBrokerPlan),
    ):
        for broker in _list_resources(brokers, place, uid=instance.broker_uid):
            for plan in _list_resources(plans, place, name=plan_name):
                offerings = _list_resources(classes, place, name=plan.spec.class_ref.name)
                return brokered_services.current_choice(
                    service, BrokerCatalog([broker], offerings, [plan])
                )
    return None


@dataclass(frozen=True)
class BrokeredOffer:
    name: str
    """In URLs and the REST API."""
    choice: BrokerPlanChoice
    unavailable: Problem | None

    @property
    def default_role(self) -> str | None:
        """Of a credential that can be made without asking anything further."""
        plain = BindingSpec(service_ref=NameRef(name="any"), role=brokered_services.BROKERED_ROLE)
        return (
            None
            if any(brokered_services.binding_problems(self.choice, plain))
            else brokered_services.BROKERED_ROLE
        )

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
            f"{each.name} {each.choice.title} {each.choice.description}" for each in self.offers
        )
        return matches_query(query, spec.display_name, spec.description, *spec.tags, *about)


def build_offering_tiles(market: BrokerCatalog, unavailable: Problem | None) -> list[OfferingTile]:
    """Each plan goes by the broker's names, unless they are unfit for a URL, or another's too."""
    choices = [each for each in market.choices if each.accepts_new_services]
    handles = [qualified_plan_name(e.offering.spec.external_name, e.external_name) for e in choices]
    uses, stalls = Counter(handles), dict[str, OfferingTile]()
    for choice, handle in zip(choices, handles, strict=True):
        plain = uses[handle] == 1 and re.fullmatch(r"[\w.-]{1,100}:[\w.-]{1,100}", handle, re.ASCII)
        stall = stalls.setdefault(choice.offering.name, OfferingTile(choice.offering, []))
        name = handle if plain else qualified_plan_name(choice.offering.name, choice.name)
        stall.offers.append(BrokeredOffer(name, choice, unavailable))
    return sorted(stalls.values(), key=lambda each: each.offering.spec.display_name.casefold())
