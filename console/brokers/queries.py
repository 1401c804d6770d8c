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
    """The preset's plan, or None if that is no longer known."""

    @property
    def is_offered(self) -> bool:
        return self.source is not None and self.source.accepts_new_services


def should_show_brokers(project: Project) -> bool:
    return project.own_brokers or ProjectBroker.objects.filter(namespace=project.namespace).exists()


def catalog_versions(namespace: str) -> list[tuple[str, int]]:
    """Returns the catalog's resource versions without loading the objects, which are large."""
    tables: tuple[type[MirroredObject], ...] = _PROJECT_MODELS if namespace else _PROVIDER_MODELS
    querysets = (table.objects.filter(namespace=namespace).order_by("uid") for table in tables)
    return [row for rows in querysets for row in rows.values_list("uid", "resource_version")]


def list_offerings(
    catalog: BrokerCatalog, broker: Broker
) -> list[tuple[BaseBrokerClass, list[BrokerPlanChoice]]]:
    """Returns a broker's offerings with their plans, in the broker's order, without presets."""
    choices = [c for c in catalog.choices if c.broker.uid == broker.uid and not c.preset]
    choices.sort(key=lambda choice: (choice.offering.spec.external_name, choice.offering.name))
    return [(offering, list(plans)) for offering, plans in groupby(choices, lambda c: c.offering)]


def find_listed_plan(catalog: BrokerCatalog, name: str) -> BrokerPlanChoice | None:
    return next((c for c in catalog.choices if c.name == name and not c.preset), None)


def list_presets(catalog: BrokerCatalog) -> list[PublishedPreset]:
    """Returns all presets, including those whose plan or broker is gone."""
    presets = (row.resource for row in Preset.objects.order_by("name"))
    return [
        PublishedPreset(preset, find_listed_plan(catalog, preset.spec.plan_ref.name))
        for preset in presets
    ]


def list_broker_services(broker: Broker) -> QuerySet[Service]:
    services = Service.objects.filter(manifest__status__brokered__brokerUID=broker.uid)
    return services.order_by("namespace", "name")


def count_broker_services(broker: Broker) -> int:
    """Counts a broker's services, even new ones that its status lacks: they need it too."""
    return max(broker.status.services, list_broker_services(broker).count())
