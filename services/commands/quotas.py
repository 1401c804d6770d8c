"""Counts quotas under locks, so that concurrent requests cannot all take the last place.

The controller reserves capacity for a service only when it places it. Until then the console counts
it, and each waiting restore, from the mirror, to which every command writes before it releases its
locks.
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

# The spec of each service that is not placed yet, by namespace and name.
PendingServices = dict[tuple[str, str], ServiceSpec]
# A data plane and one of its storage classes.
StoragePoolKey = tuple[str, str]
_PENDING_COUNTED_MESSAGE = "Services and restores that are still waiting are counted as well."


@contextmanager
def lock_quotas(project: Project) -> Iterator[Callable[[ServiceSpec], ProjectCatalog]]:
    """Yields a function that returns the project catalog against which to validate a new service.

    Nobody else adds to the organization, or to that service's storage budget, until the block ends.
    """
    with organization_lock(project.organization.slug), ExitStack() as locks:
        pending: PendingServices = {}

        def catalog_for(spec: ServiceSpec) -> ProjectCatalog:
            catalog = load_catalog()
            pool, _ = _budgeted_storage(spec, project.namespace, catalog)
            if pool:
                locks.enter_context(storage_lock(*pool))
            siblings = project.organization.projects.values_list("namespace", flat=True)
            pending.update(_get_pending_services(catalog, None if pool else list(siblings)))
            plans = {key: other.plan_ref.name for key, other in pending.items()}
            reservations = count_reservations(project, catalog, plans)
            if pool:
                reserved = _reserved_bytes(pool, pending, catalog)
                storage = {**reservations.storage_bytes, pool[0]: {pool[1]: reserved}}
                reservations = replace(reservations, storage_bytes=storage)
            return ProjectCatalog(project, catalog, reservations)

        try:
            yield catalog_for
        except RefusedError as refused:
            if not (pending and refused.reason in CAPACITY_REASONS):
                raise
            first, *others = refused.problems
            explained = replace(first, message=f"{first.message} {_PENDING_COUNTED_MESSAGE}")
            raise RefusedError(explained, *others) from refused


def _get_pending_services(
    catalog: CatalogSnapshot, namespaces: list[str] | None
) -> PendingServices:
    """Returns the services that are not placed yet, and those that restores will create.

    Restores are read first, so as not to miss one that becomes a service meanwhile.
    """
    scope = {} if namespaces is None else {"namespace__in": namespaces}
    waiting: PendingServices = {}
    restores = Operation.objects.filter(type=OperationType.RESTORE_TO_NEW, **scope)
    for row in filter_open_requests(restores.exclude(phase__in=FINAL_PHASES)):
        backup_rows = backups_by_service_uid(row.namespace, row.service_uid)
        backups = [backup.resource for backup in backup_rows]
        with suppress(RefusedError):
            new = validate_restore_to_new(row.resource.spec, backups, catalog, timezone.now())
            waiting[row.namespace, new.name] = new.spec
    for service in Service.objects.filter(placed=False, phase=ServicePhase.PENDING, **scope):
        if not service.resource.status.conditions:  # The controller has not validated it yet.
            waiting[service.namespace, service.name] = service.resource.spec
    return waiting


def _budgeted_storage(
    spec: ServiceSpec, namespace: str, catalog: CatalogSnapshot
) -> tuple[StoragePoolKey | None, int]:
    """Returns where the service would take storage and how much, if a budget limits it there."""
    if any(plane.spec.storage_budgets for plane in catalog.planes) and not spec.class_ref.kind:
        with suppress(RefusedError):
            admission = admit(spec, namespace, catalog, Reservations())
            config, plane = admission.resolved, admission.plane
            if config.storage_class and storage_budget(plane, config.storage_class) is not None:
                size = config.instances * parse_bytes(config.storage)
                return (plane.name, config.storage_class), size
    return None, 0


def _reserved_bytes(
    pool: StoragePoolKey, waiting: PendingServices, catalog: CatalogSnapshot
) -> int:
    """Returns a pool's reserved bytes. Sums the services, since the data plane's total lags."""
    plane_name, storage_class = pool
    placed = Service.objects.filter(placed=True, manifest__status__dataPlane=plane_name)
    configs = placed.values_list("namespace", "name", "manifest__status__effectiveConfiguration")
    sizes = Counter(
        {
            (namespace, name): config["instances"] * parse_bytes(config["storage"])
            for namespace, name, config in configs
            if config and config.get("storageClass") == storage_class
        }
    )
    records = DeletedServiceRecord.objects.filter(manifest__spec__dataPlane=plane_name)
    engines = (row.resource.engine for row in records)
    retained = sum(
        engine.storage_bytes
        for engine in engines
        if engine and engine.storage_class == storage_class
    )
    [plane] = (plane for plane in catalog.planes if plane.name == plane_name)
    reserved = max(sizes.total() + retained, plane.status.booked_bytes.get(storage_class, 0))
    unplaced = waiting.keys() - sizes.keys()
    needs = (_budgeted_storage(waiting[key], key[0], catalog) for key in unplaced)
    return reserved + sum(size for where, size in needs if where == pool)
