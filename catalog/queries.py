"""Loads the catalog, and counts what has been reserved of it, from the mirror."""

import json
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache

from django.db.models import Count, TextField, Value
from django.db.models.functions import Cast, Concat

from chandlery.contract.kinds import ManagedServiceClass
from chandlery.contract.kinds.blueprint import Blueprint
from chandlery.contract.meta import Json
from chandlery.contract.rules.placement import CatalogSnapshot, Reservations
from chandlery.core.accounts.models import Project
from chandlery.core.db.fields import PortableCharField
from chandlery.core.mirror.models import Connectivity, DataPlane, Plan, Service, ServiceClass

_MANIFEST_AS_TEXT = Cast("manifest", TextField())


def load_catalog() -> CatalogSnapshot:
    return CatalogSnapshot(
        classes={row.name: row.resource for row in ServiceClass.objects.order_by("name")},
        plans={row.name: row.resource for row in Plan.objects.order_by("name")},
        connectivity=frozenset(Connectivity.objects.values_list("name", flat=True)),
        planes=[row.resource for row in DataPlane.objects.order_by("name")],
    )


def load_blueprints() -> dict[str, Blueprint]:
    """Returns blueprints by class name, even of classes that take no new services."""
    manifests = ServiceClass.objects.values_list(_MANIFEST_AS_TEXT, flat=True)
    classes = map(_parse_service_class, manifests)
    return {cls.name: cls.status.blueprint for cls in classes if cls.status.blueprint}


@lru_cache(maxsize=64)
def _parse_service_class(text: str) -> ManagedServiceClass:
    """Parses a class. Cached, since blueprints are large, stable and on nearly every page."""
    return ManagedServiceClass.parse(json.loads(text, object_pairs_hook=_sorted_dict))


def _sorted_dict(pairs: list[tuple[str, object]]) -> Json:
    """Restores the API server's key order. PostgreSQL's jsonb puts the shortest key first."""
    return dict(sorted(pairs))


def count_reservations(
    project: Project, catalog: CatalogSnapshot, waiting: Mapping[tuple[str, str], str] | None = None
) -> Reservations:
    """Counts reservations. `waiting` holds unplaced services' plans, by namespace and name."""
    organization = project.organization
    siblings = set(organization.projects.values_list("namespace", flat=True))
    placed = Service.objects.filter(placed=True, namespace__in=siblings)
    if waiting:  # One that has been placed in the meantime must not count twice.
        keyed = placed.alias(key=Concat("namespace", Value("/", PortableCharField()), "name"))
        placed = keyed.exclude(key__in=["/".join(key) for key in waiting])
    by_plan = placed.values_list("namespace", "plan_name").annotate(Count("id"))
    counts = Counter({(ns, plan): count for ns, plan, count in by_plan})
    counts.update((ns, plan) for (ns, _), plan in (waiting or {}).items() if ns in siblings)
    for plan in catalog.plans.values():
        retained = plan.status.retained_engines.items()
        counts.update({(ns, plan.name): count for ns, count in retained if ns in siblings})
    return Reservations(
        on_plan={plan: count for (ns, plan), count in counts.items() if ns == project.namespace},
        in_organization=counts.total(),
        organization_limit=organization.service_limit,
        storage_bytes={plane.name: plane.status.booked_bytes for plane in catalog.planes},
    )
