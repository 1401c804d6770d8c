"""Works out what a plan offers a project, even before the plan is published."""

from collections.abc import Callable, Iterable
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
from chandlery.contract.meta import ApiType, Json, Resource
from chandlery.contract.rules.offerings import build_offering_status
from chandlery.contract.rules.placement import CatalogSnapshot, plan_problem

_Kind = TypeVar("_Kind", bound=Resource)


def get_offering_status(cluster: Cluster, project: str, name: str) -> OfferingStatus | None:
    if manifest := cluster.find(ServiceOffering.API, name, project):
        return ServiceOffering.parse(manifest).status
    try:
        catalog = build_catalog_snapshot(cluster.items)
    except ForbiddenError:  # Only providers see the catalog itself.
        return None
    if (plan := catalog.plans.get(name)) is None:
        return None
    if problem := plan_problem(plan.spec, catalog):
        raise ChandleryError(f"{name} cannot be used. {problem.message}")
    return build_offering_status(plan, project, catalog)


def build_catalog_snapshot(list_objects: Callable[[ApiType], Iterable[Json]]) -> CatalogSnapshot:
    """Parses the catalog's objects. Of two with one kind and name, the later counts."""

    def by_name(kind: type[_Kind]) -> dict[str, _Kind]:
        return {resource.name: resource for resource in map(kind.parse, list_objects(kind.API))}

    return CatalogSnapshot(
        classes=by_name(ManagedServiceClass),
        plans=by_name(ManagedServicePlan),
        connectivity=frozenset(by_name(ConnectivityClass)),
        planes=list(by_name(ServiceDataPlane).values()),
    )
