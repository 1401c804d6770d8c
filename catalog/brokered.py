"""What brokers offer, as the mirror has it."""

import re
from collections import Counter
from dataclasses import dataclass

from chandlery.contract.errors import Problem
from chandlery.contract.kinds import ManagedService
from chandlery.contract.kinds.binding import BindingSpec
from chandlery.contract.kinds.broker import READY
from chandlery.contract.kinds.broker_catalog import ListedClass
from chandlery.contract.meta import NameRef
from chandlery.contract.rules.brokers import orders
from chandlery.contract.rules.brokers.market import Choice, Market, plan_handle
from chandlery.contract.words import mentions
from chandlery.core.mirror.models import (
    ClusterBroker,
    ClusterBrokerClass,
    ClusterBrokerPlan,
    Parsed,
    Preset,
    ProjectBroker,
    ProjectBrokerClass,
    ProjectBrokerPlan,
    R_co,
)


def _rows(table: type[Parsed[R_co]], place: str = "", **having: str) -> list[R_co]:
    rows = table.objects.filter(namespace=place, **having).order_by("name")
    return [row.resource for row in rows]


def market_of(namespace: str = "") -> Market:
    """The provider's brokers, and with a namespace that project's own."""
    shared, own = _rows(ClusterBroker), _rows(ProjectBroker, namespace) if namespace else []
    classes, plans = (_rows(ClusterBrokerClass), _rows(ClusterBrokerPlan)) if shared else ([], [])
    if own:
        classes += _rows(ProjectBrokerClass, namespace)
        plans += _rows(ProjectBrokerPlan, namespace)
    return Market([*shared, *own], classes, plans, _rows(Preset) if shared else [])


def choice_of(service: ManagedService) -> Choice | None:
    """The plan that a broker's service is on. Only its own rows of the market are read."""
    if (instance := service.status.brokered) is None:
        return None
    plan_name = instance.terms.plan.name
    for place, brokers, classes, plans in (
        ("", ClusterBroker, ClusterBrokerClass, ClusterBrokerPlan),
        (service.namespace, ProjectBroker, ProjectBrokerClass, ProjectBrokerPlan),
    ):
        for broker in _rows(brokers, place, uid=instance.broker_uid):
            for plan in _rows(plans, place, name=plan_name):
                offerings = _rows(classes, place, name=plan.spec.class_ref.name)
                return orders.current_choice(service, Market([broker], offerings, [plan]))
    return None


@dataclass(frozen=True)
class BrokeredOffer:
    name: str
    """In URLs and the REST API."""
    choice: Choice
    unavailable: Problem | None

    @property
    def default_role(self) -> str | None:
        """Of a credential that can be made without asking anything further."""
        plain = BindingSpec(service_ref=NameRef(name="any"), role=orders.ROLE)
        return None if any(orders.binding_problems(self.choice, plain)) else orders.ROLE

    @property
    def price(self) -> str:
        plan = self.choice.plan.spec
        return ", ".join(plan.costs) or ("Free" if plan.free else "Not stated")


@dataclass(frozen=True)
class Stall:
    """One offering, as a tile of the catalog."""

    offering: ListedClass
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
        return mentions(query, spec.display_name, spec.description, *spec.tags, *about)


def stalls_in(market: Market, unavailable: Problem | None) -> list[Stall]:
    """Each plan goes by the broker's names, unless they are unfit for a URL, or another's too."""
    choices = [each for each in market.choices if each.accepts_new_services]
    handles = [plan_handle(e.offering.spec.external_name, e.external_name) for e in choices]
    uses, stalls = Counter(handles), dict[str, Stall]()
    for choice, handle in zip(choices, handles, strict=True):
        plain = uses[handle] == 1 and re.fullmatch(r"[\w.-]{1,100}:[\w.-]{1,100}", handle, re.ASCII)
        stall = stalls.setdefault(choice.offering.name, Stall(choice.offering, []))
        name = handle if plain else plan_handle(choice.offering.name, choice.name)
        stall.offers.append(BrokeredOffer(name, choice, unavailable))
    return sorted(stalls.values(), key=lambda each: each.offering.spec.display_name.casefold())
