"""Counting quotas so that requests made at the same moment cannot all take the last place.

The controller books a service only when it places it. Until then the console counts it, and each
waiting restore, from the mirror, to which every command writes before it releases its locks.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace

from django.utils import timezone

from catalog.project_catalog import ProjectCatalog
from catalog.queries import count_reservations, load_catalog
from chandlery.contract.errors import RefusedError
from chandlery.contract.kinds.common import OperationType
from chandlery.contract.kinds.operation import FINAL_PHASES
from chandlery.contract.kinds.service_spec import ServiceSpec
from chandlery.contract.kinds.service_status import ServicePhase
from chandlery.contract.quantities import parse_bytes
from chandlery.contract.rules.placement import (
    CAPACITY_REASONS,
    CatalogSnapshot,
    Reservations,
    admit,
)
from chandlery.contract.rules.planes import storage_budget
from chandlery.contract.rules.restores import validate_restore_to_new
from chandlery.core.accounts.models import Project
from chandlery.core.mirror.models import DeletedServiceRecord, Operation, Service
from services.commands.locks import organization_lock, storage_lock
from services.conflicts import filter_open_requests
from services.queries import backups_by_service_uid

# The spec of each service that is on its way, by namespace and name.
PendingServices = dict[tuple[str, str], ServiceSpec]
# A data plane and one of its storage classes.
StoragePoolKey = tuple[str, str]
_PENDING_COUNTED_MESSAGE = "Services and restores that are still waiting are counted as well."


@contextmanager
def lock_quotas(project: Project) -> Iterator[Callable[[ServiceSpec], ProjectCatalog]]:
    """Gives a function that returns the shelf by which to judge one new service.

    Nobody else adds to the organization, or to that service's storage budget, until the block ends.
    """
    with organization_lock(project.organization.slug), ExitStack() as locks:
        counted: PendingServices = {}

        def shelf_for(spec: ServiceSpec) -> ProjectCatalog:
            catalog = load_catalog()
            pool, _ = _budgeted_storage(spec, project.namespace, catalog)
            if pool:
                locks.enter_context(storage_lock(*pool))
            siblings = project.organization.projects.values_list("namespace", flat=True)
            counted.update(_get_pending_services(catalog, None if pool else list(siblings)))
            plans = {key: each.plan_ref.name for key, each in counted.items()}
            bookings = count_reservations(project, catalog, plans)
            if pool:
                booked = _reserved_bytes(pool, counted, catalog)
                storage = {**bookings.storage_bytes, pool[0]: {pool[1]: booked}}
                bookings = replace(bookings, storage_bytes=storage)
            return ProjectCatalog(project, catalog, bookings)

        try:
            yield shelf_for
        except RefusedError as refused:
            if not (counted and refused.reason in CAPACITY_REASONS):
                raise
            first, *others = refused.problems
            explained = replace(first, message=f"{first.message} {_PENDING_COUNTED_MESSAGE}")
            raise RefusedError(explained, *others) from refused


def _get_pending_services(
    catalog: CatalogSnapshot, namespaces: list[str] | None
) -> PendingServices:
    """Reads restores before services, so as not to miss one that becomes a service meanwhile."""
    scope = {} if namespaces is None else {"namespace__in": namespaces}
    waiting: PendingServices = {}
    restores = Operation.objects.filter(type=OperationType.RESTORE_TO_NEW, **scope)
    for row in filter_open_requests(restores.exclude(phase__in=FINAL_PHASES)):
        backups = [each.resource for each in backups_by_service_uid(row.namespace, row.service_uid)]
        with suppress(RefusedError):
            new = validate_restore_to_new(row.resource.spec, backups, catalog, timezone.now())
            waiting[row.namespace, new.name] = new.spec
    for service in Service.objects.filter(placed=False, phase=ServicePhase.PENDING, **scope):
        if not service.resource.status.conditions:  # The controller has not judged it yet.
            waiting[service.namespace, service.name] = service.resource.spec
    return waiting


def _budgeted_storage(
    spec: ServiceSpec, namespace: str, catalog: CatalogSnapshot
) -> tuple[StoragePoolKey | None, int]:
    """Returns where the service would take storage and how much, if a budget limits it there."""
    if any(plane.spec.storage_budgets for plane in catalog.planes) and not spec.class_ref.kind:
        with suppress(RefusedError):
            admission = admit(spec, namespace, catalog, Reservations())
            shape, plane = admission.resolved, admission.plane
            if shape.storage_class and storage_budget(plane, shape.storage_class) is not None:
                size = shape.instances * parse_bytes(shape.storage)
                return (plane.name, shape.storage_class), size
    return None, 0


def _reserved_bytes(
    pool: StoragePoolKey, waiting: PendingServices, catalog: CatalogSnapshot
) -> int:
    """Adds up the services themselves, since the data plane's own total follows a moment later."""
    plane_name, storage_class = pool
    placed = Service.objects.filter(placed=True, manifest__status__dataPlane=plane_name)
    shapes = placed.values_list("namespace", "name", "manifest__status__effectiveConfiguration")
    sizes = Counter(
        {
            (namespace, name): shape["instances"] * parse_bytes(shape["storage"])
            for namespace, name, shape in shapes
            if shape and shape.get("storageClass") == storage_class
        }
    )
    engines = (
        row.resource.engine
        for row in DeletedServiceRecord.objects.filter(manifest__spec__dataPlane=plane_name)
    )
    kept = sum(
        each.storage_bytes for each in engines if each and each.storage_class == storage_class
    )
    [plane] = (each for each in catalog.planes if each.name == plane_name)
    booked = max(sizes.total() + kept, plane.status.booked_bytes.get(storage_class, 0))
    needs = (
        _budgeted_storage(waiting[key], key[0], catalog) for key in waiting.keys() - sizes.keys()
    )
    return booked + sum(size for where, size in needs if where == pool)
