"""What brokers offer, as the mirror has it."""

import re
from collections import Counter
from dataclasses import dataclass

from contract.errors import Problem
from contract.kinds.binding import BindingSpec
from contract.kinds.broker import READY
from contract.kinds.broker_catalog import ListedClass
from contract.meta import NameRef
from contract.rules.brokers import orders
from contract.rules.brokers.market import Choice, Market, plan_handle
from mirror.models import (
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


def market_of(namespace: str = "") -> Market:
    """The provider's brokers, and with a namespace that project's own."""

    def rows(table: type[Parsed[R_co]], place: str = "") -> list[R_co]:
        return [row.resource for row in table.objects.filter(namespace=place).order_by("name")]

    shared, own = rows(ClusterBroker), rows(ProjectBroker, namespace) if namespace else []
    classes, plans = (rows(ClusterBrokerClass), rows(ClusterBrokerPlan)) if shared else ([], [])
    if own:
        classes += rows(ProjectBrokerClass, namespace)
        plans += rows(ProjectBrokerPlan, namespace)
    return Market([*shared, *own], classes, plans, rows(Preset) if shared else [])


@dataclass(frozen=True)
class BrokeredOffer:
    name: str
    """In URLs and the REST API."""
    choice: Choice
    unavailable: Problem | None

    @property
    def role(self) -> str | None:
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
    def trouble(self) -> bool:
        """Whether its broker failed to answer, when last asked."""
        return not self.offers[0].choice.broker.status.holds(READY)

    def matches(self, query: str) -> bool:
        spec = self.offering.spec
        about = (
            f"{each.name} {each.choice.title} {each.choice.description}" for each in self.offers
        )
        text = " ".join([spec.display_name, spec.description, *spec.tags, *about]).casefold()
        return all(word in text for word in query.casefold().split())


def stalls_in(market: Market, unavailable: Problem | None) -> list[Stall]:
    """Each plan goes by the broker's names, unless they are unfit for a URL, or another's too."""
    choices = [each for each in market.choices if each.open]
    handles = [plan_handle(e.offering.spec.external_name, e.external_name) for e in choices]
    uses, stalls = Counter(handles), dict[str, Stall]()
    for choice, handle in zip(choices, handles, strict=True):
        plain = uses[handle] == 1 and re.fullmatch(r"[\w.-]{1,100}:[\w.-]{1,100}", handle, re.ASCII)
        stall = stalls.setdefault(choice.offering.name, Stall(choice.offering, []))
        name = handle if plain else plan_handle(choice.offering.name, choice.name)
        stall.offers.append(BrokeredOffer(name, choice, unavailable))
    return sorted(stalls.values(), key=lambda each: each.offering.spec.display_name.casefold())
