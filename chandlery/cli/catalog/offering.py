"""What a plan offers a project, also before it is published."""

from typing import TypeVar

from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.errors import ForbiddenError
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
from chandlery.contract.rules.offerings import build_offering_status
from chandlery.contract.rules.placement import CatalogSnapshot, plan_problem

_Kind = TypeVar("_Kind", bound=Resource)


def get_offering_status(cluster: Cluster, project: str, name: str) -> OfferingStatus | None:
    if found := cluster.find(ServiceOffering.API, name, project):
        return ServiceOffering.parse(found).status
    try:
        plans = _list_by_name(cluster, ManagedServicePlan)
    except ForbiddenError:  # Only providers see the catalog itself.
        return None
    if name not in plans:
        return None
    catalog = CatalogSnapshot(
        _list_by_name(cluster, ManagedServiceClass),
        plans,
        frozenset(_list_by_name(cluster, ConnectivityClass)),
        list(_list_by_name(cluster, ServiceDataPlane).values()),
    )
    if problem := plan_problem(plans[name].spec, catalog):
        raise ChandleryError(f"{name} cannot be used. {problem.message}")
    return build_offering_status(plans[name], project, catalog)


def _list_by_name(cluster: Cluster, kind: type[_Kind]) -> dict[str, _Kind]:
    return {each.name: each for each in map(kind.parse, cluster.items(kind.API))}
