"""Brokers, their catalogs and presets, as their pages list them."""

from dataclasses import dataclass
from itertools import groupby

from django.db.models import QuerySet

from chandlery.contract.kinds import BrokerPreset
from chandlery.contract.kinds.broker import Broker
from chandlery.contract.kinds.broker_catalog import ListedClass
from chandlery.contract.rules.brokers.market import Choice, Market
from chandlery.core.accounts.models import Project
from chandlery.core.mirror import models
from chandlery.core.mirror.models import Mirrored, Preset, ProjectBroker, Service

_OF_PROVIDERS = (models.ClusterBroker, models.ClusterBrokerClass, models.ClusterBrokerPlan, Preset)
_OF_PROJECTS = (ProjectBroker, models.ProjectBrokerClass, models.ProjectBrokerPlan)


@dataclass(frozen=True)
class Published:
    preset: BrokerPreset
    source: Choice | None
    """Its plan, while anything is known of that."""

    @property
    def is_offered(self) -> bool:
        return self.source is not None and self.source.accepts_new_services


def shows_brokers(project: Project) -> bool:
    return project.own_brokers or ProjectBroker.objects.filter(namespace=project.namespace).exists()


def catalog_versions(namespace: str) -> list[tuple[str, int]]:
    """Without reading the objects: a plan's schemas are large."""
    tables: tuple[type[Mirrored], ...] = _OF_PROJECTS if namespace else _OF_PROVIDERS
    rows = (each.objects.filter(namespace=namespace).order_by("uid") for each in tables)
    return [row for each in rows for row in each.values_list("uid", "resource_version")]


def offerings_of(market: Market, broker: Broker) -> list[tuple[ListedClass, list[Choice]]]:
    """Each with its plans, in the broker's order, and without presets."""
    own = [each for each in market.choices if each.broker.uid == broker.uid and not each.preset]
    own.sort(key=lambda each: (each.offering.spec.external_name, each.offering.name))
    return [(offering, list(plans)) for offering, plans in groupby(own, lambda each: each.offering)]


def listed_plan(market: Market, name: str) -> Choice | None:
    return next((each for each in market.choices if each.name == name and not each.preset), None)


def presets_in(market: Market) -> list[Published]:
    """Those too whose plan or broker is gone."""
    presets = (row.resource for row in Preset.objects.order_by("name"))
    return [Published(each, listed_plan(market, each.spec.plan_ref.name)) for each in presets]


def services_of(broker: Broker) -> QuerySet[Service]:
    found = Service.objects.filter(manifest__status__brokered__brokerUID=broker.uid)
    return found.order_by("namespace", "name")


def service_count(broker: Broker) -> int:
    """The controller may not have counted the newest yet, and that needs the credentials too."""
    return max(broker.status.services, services_of(broker).count())
