"""What a plan offers a project, also before it is published."""

from typing import TypeVar

from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.errors import Forbidden
from chandlery.contract.errors import ChandleryError
from chandlery.contract.kinds import (
    ConnectivityClass,
    ManagedServiceClass,
    ManagedServicePlan,
    ServiceDataPlane,
    ServiceOffering,
)
from chandlery.contract.kinds.offering import OfferingStatus
from chandlery.contract.meta import Resource
from chandlery.contract.rules.offerings import terms_of
from chandlery.contract.rules.placement import Catalog, plan_problem

_Kind = TypeVar("_Kind", bound=Resource)


def terms(cluster: Cluster, project: str, name: str) -> OfferingStatus | None:
    if found := cluster.find(ServiceOffering.API, name, project):
        return ServiceOffering.parse(found).status
    try:
        plans = _all(cluster, ManagedServicePlan)
    except Forbidden:  # Only providers see the catalog itself.
        return None
    if name not in plans:
        return None
    catalog = Catalog(
        _all(cluster, ManagedServiceClass),
        plans,
        frozenset(_all(cluster, ConnectivityClass)),
        list(_all(cluster, ServiceDataPlane).values()),
    )
    if problem := plan_problem(plans[name].spec, catalog):
        raise ChandleryError(f"{name} cannot be used. {problem.message}")
    return terms_of(plans[name], project, catalog)


def _all(cluster: Cluster, kind: type[_Kind]) -> dict[str, _Kind]:
    return {each.name: each for each in map(kind.parse, cluster.items(kind.API))}
