"""Brokers, their catalogs and presets, as their pages list them."""

from dataclasses import dataclass
from itertools import groupby

from django.db.models import QuerySet

from chandlery.contract.kinds import BrokerPreset
from chandlery.contract.kinds.broker import Broker
from chandlery.contract.kinds.broker_catalog import BaseBrokerClass
from chandlery.contract.rules.brokers.broker_catalog import BrokerCatalog, BrokerPlanChoice
from chandlery.core.accounts.models import Project
from chandlery.core.mirror import models
from chandlery.core.mirror.models import MirroredObject, Preset, ProjectBroker, Service

_PROVIDER_MODELS = (
    models.ClusterBroker,
    models.ClusterBrokerClass,
    models.ClusterBrokerPlan,
    Preset,
)
_PROJECT_MODELS = (ProjectBroker, models.ProjectBrokerClass, models.ProjectBrokerPlan)


@dataclass(frozen=True)
class PublishedPreset:
    preset: BrokerPreset
    source: BrokerPlanChoice | None
    """Its plan, while anything is known of that."""

    @property
    def is_offered(self) -> bool:
        return self.source is not None and self.source.accepts_new_services


def should_show_brokers(project: Project) -> bool:
    return project.own_brokers or ProjectBroker.objects.filter(namespace=project.namespace).exists()


def catalog_versions(namespace: str) -> list[tuple[str, int]]:
    """Without reading the objects: a plan's schemas are large."""
    tables: tuple[type[MirroredObject], ...] = _PROJECT_MODELS if namespace else _PROVIDER_MODELS
    rows = (each.objects.filter(namespace=namespace).order_by("uid") for each in tables)
    return [row for each in rows for row in each.values_list("uid", "resource_version")]


def list_offerings(
    market: BrokerCatalog, broker: Broker
) -> list[tuple[BaseBrokerClass, list[BrokerPlanChoice]]]:
    """Each with its plans, in the broker's order, and without presets."""
    own = [each for each in market.choices if each.broker.uid == broker.uid and not each.preset]
    own.sort(key=lambda each: (each.offering.spec.external_name, each.offering.name))
    return [(offering, list(plans)) for offering, plans in groupby(own, lambda each: each.offering)]


def find_listed_plan(market: BrokerCatalog, name: str) -> BrokerPlanChoice | None:
    return next((each for each in market.choices if each.name == name and not each.preset), None)


def list_presets(market: BrokerCatalog) -> list[PublishedPreset]:
    """Those too whose plan or broker is gone."""
    presets = (row.resource for row in Preset.objects.order_by("name"))
    return [
        PublishedPreset(each, find_listed_plan(market, each.spec.plan_ref.name)) for each in presets
    ]


def list_broker_services(broker: Broker) -> QuerySet[Service]:
    found = Service.objects.filter(manifest__status__brokered__brokerUID=broker.uid)
    return found.order_by("namespace", "name")


def count_broker_services(broker: Broker) -> int:
    """The controller may not have counted the newest yet, and that needs the credentials too."""
    return max(broker.status.services, list_broker_services(broker).count())
