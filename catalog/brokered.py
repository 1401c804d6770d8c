"""What brokers offer, as the mirror has it."""

from contract.rules.brokers.market import Market
from mirror.models import (
    ClusterBroker,
    ClusterBrokerClass,
    ClusterBrokerPlan,
    OfBrokers,
    Preset,
    ProjectBroker,
    ProjectBrokerClass,
    ProjectBrokerPlan,
    R,
)


def market_of(namespace: str = "") -> Market:
    """The provider's brokers, and with a namespace that project's own."""

    def rows(table: type[OfBrokers[R]], place: str = "") -> list[R]:
        return [row.resource for row in table.objects.filter(namespace=place).order_by("name")]

    shared, own = rows(ClusterBroker), rows(ProjectBroker, namespace) if namespace else []
    classes, plans = (rows(ClusterBrokerClass), rows(ClusterBrokerPlan)) if shared else ([], [])
    if own:
        classes += rows(ProjectBrokerClass, namespace)
        plans += rows(ProjectBrokerPlan, namespace)
    return Market([*shared, *own], classes, plans, rows(Preset) if shared else [])
