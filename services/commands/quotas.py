"""Counting quotas so that requests made at the same moment cannot all take the last place.

The controller books a service only when it places it. Until then the console counts it, and each
waiting restore, from the mirror, to which every command writes before it releases its locks.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace

from django.utils import timezone

from catalog.queries import Shelf, bookings_of, snapshot
from chandlery.contract.errors import Refused
from chandlery.contract.kinds.common import OperationType
from chandlery.contract.kinds.operation import FINAL_PHASES
from chandlery.contract.kinds.service_spec import ServiceSpec
from chandlery.contract.kinds.service_status import ServicePhase
from chandlery.contract.quantities import parse_bytes
from chandlery.contract.rules.placement import ROOM_REASONS, Bookings, Catalog, admit
from chandlery.contract.rules.planes import budget_of
from chandlery.contract.rules.restores import to_new
from chandlery.core.accounts.models import Project
from chandlery.core.mirror.models import Deleted, Operation, Service
from services.commands.locks import organization_lock, storage_lock
from services.earlier_requests import open_requests
from services.queries import backups_by_uid

# The spec of each service that is on its way, by namespace and name.
Waiting = dict[tuple[str, str], ServiceSpec]
# A data plane and one of its storage classes.
Pool = tuple[str, str]
_WAITING_COUNTS = "Services and restores that are still waiting are counted as well."


@contextmanager
def counting_quotas(project: Project) -> Iterator[Callable[[ServiceSpec], Shelf]]:
    """Gives a function that returns the shelf by which to judge one new service.

    Nobody else adds to the organization, or to that service's storage budget, until the block ends.
    """
    with organization_lock(project.organization.slug), ExitStack() as locks:
        counted: Waiting = {}

        def shelf_for(spec: ServiceSpec) -> Shelf:
            catalog = snapshot()
            pool, _ = _budgeted_storage(spec, project.namespace, catalog)
            if pool:
                locks.enter_context(storage_lock(*pool))
            siblings = project.organization.projects.values_list("namespace", flat=True)
            counted.update(_waiting(catalog, None if pool else list(siblings)))
            plans = {key: each.plan_ref.name for key, each in counted.items()}
            bookings = bookings_of(project, catalog, plans)
            if pool:
                booked = _booked_bytes(pool, counted, catalog)
                storage = {**bookings.storage_bytes, pool[0]: {pool[1]: booked}}
                bookings = replace(bookings, storage_bytes=storage)
            return Shelf(project, catalog, bookings)

        try:
            yield shelf_for
        except Refused as refused:
            if not (counted and refused.reason in ROOM_REASONS):
                raise
            first, *others = refused.problems
            explained = replace(first, message=f"{first.message} {_WAITING_COUNTS}")
            raise Refused(explained, *others) from refused


def _waiting(catalog: Catalog, namespaces: list[str] | None) -> Waiting:
    """Reads restores before services, so as not to miss one that becomes a service meanwhile."""
    scope = {} if namespaces is None else {"namespace__in": namespaces}
    waiting: Waiting = {}
    restores = Operation.objects.filter(type=OperationType.RESTORE_TO_NEW, **scope)
    for row in open_requests(restores.exclude(phase__in=FINAL_PHASES)):
        backups = [each.resource for each in backups_by_uid(row.namespace, row.service_uid)]
        with suppress(Refused):
            new = to_new(row.resource.spec, backups, catalog, timezone.now())
            waiting[row.namespace, new.name] = new.spec
    for service in Service.objects.filter(placed=False, phase=ServicePhase.PENDING, **scope):
        if not service.resource.status.conditions:  # The controller has not judged it yet.
            waiting[service.namespace, service.name] = service.resource.spec
    return waiting


def _budgeted_storage(
    spec: ServiceSpec, namespace: str, catalog: Catalog
) -> tuple[Pool | None, int]:
    """Returns where the service would take storage and how much, if a budget limits it there."""
    if any(plane.spec.storage_budgets for plane in catalog.planes) and not spec.class_ref.kind:
        with suppress(Refused):
            admission = admit(spec, namespace, catalog, Bookings())
            shape, plane = admission.resolved, admission.plane
            if shape.storage_class and budget_of(plane, shape.storage_class) is not None:
                size = shape.instances * parse_bytes(shape.storage)
                return (plane.name, shape.storage_class), size
    return None, 0


def _booked_bytes(pool: Pool, waiting: Waiting, catalog: Catalog) -> int:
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
        row.resource.engine for row in Deleted.objects.filter(manifest__spec__dataPlane=plane_name)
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
