"""Runs the controller: watches feed a work queue, and workers run each kind's reconcilers."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable
from enum import Enum, auto
from functools import partial
from typing import NamedTuple

from chandlery.adapters.kube.builtin import DEPLOYMENT, NAMESPACE, STATEFUL_SET
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.errors import ConflictError, NotFoundError
from chandlery.adapters.kube.watch import list_and_watch
from chandlery.adapters.telemetry import TelemetryEndpoint
from chandlery.contract import kinds
from chandlery.contract.kinds import KINDS, ManagedService, Tenant, TenantRegistry
from chandlery.contract.meta import ApiType
from chandlery.controller import decision_log, metrics
from chandlery.controller.brokers import binding as brokered_binding
from chandlery.controller.brokers import catalog_sync, instance
from chandlery.controller.cache import ObjectCache, ObjectKey
from chandlery.controller.context import Backend, ControllerContext
from chandlery.controller.metrics_recorder import MetricsRecorder
from chandlery.controller.operations import reconciler as operations
from chandlery.controller.placement_state import PlacementState, get_placement_state
from chandlery.controller.planes.interface import Plane
from chandlery.controller.planes.recovery_log import RecoveryLog
from chandlery.controller.reconcilers import (
    backup,
    backup_copies,
    binding,
    catalog,
    credential_policy,
    deleted_service,
    drill,
    offering,
    projection,
    provisioned_service,
    rebuild,
    service,
    telemetry,
    user,
)
from chandlery.controller.registry import tenant, tenant_registry
from chandlery.controller.store import ResourceStore
from chandlery.controller.telemetry.server import start_telemetry_server
from chandlery.controller.triggers import BulkEnqueue, ChangeHandler, WorkItem
from chandlery.controller.workqueue import WorkQueue


class Reconciler(NamedTuple):
    name: str
    """The `reconciler` in log lines, and the `step` label of the error metric."""
    reconcile: Callable[[ControllerContext, ObjectKey], float | None]
    """Returns the seconds after which to requeue the object, or None to wait for a change."""


def _for_backends(
    name: str,
    reconcile: Callable[[ControllerContext, ManagedService], float | None],
    *backends: Backend,
) -> Reconciler:
    """Returns a reconciler that runs only for a service that exists and has such a backend."""

    def run(context: ControllerContext, key: ObjectKey) -> float | None:
        # Read for each reconciler: the name may pass to another service between two of them.
        service = context.store.get_service(key)
        if service and context.backend_of(service) in backends:
            return reconcile(context, service)
        return None

    return Reconciler(name, run)


# Backups, operations, users and bindings can outlive their service, so theirs always run.
RECONCILERS: dict[ApiType, tuple[Reconciler, ...]] = {
    ManagedService.API: (
        _for_backends("service", service.reconcile, Backend.THIS_PLANE),
        _for_backends("instance", instance.reconcile, Backend.BROKER),
        Reconciler("backup", backup.reconcile),
        _for_backends("drill", drill.reconcile, Backend.THIS_PLANE),
        Reconciler("operation", operations.reconcile),
        Reconciler("credential_policy", credential_policy.reconcile),
        Reconciler("user", user.reconcile),
        Reconciler("projection", projection.finalize_deleted_bindings),
        Reconciler("binding", brokered_binding.reconcile),
        Reconciler("binding", binding.reconcile),
        _for_backends(
            "provisioned_service", provisioned_service.reconcile, Backend.THIS_PLANE, Backend.BROKER
        ),
        Reconciler("deleted", deleted_service.reconcile),
        _for_backends("telemetry", telemetry.reconcile, Backend.THIS_PLANE),
    ),
    kinds.ManagedServiceClass.API: (Reconciler("catalog", catalog.reconcile),),
    # The provider's too, whose keys have no namespace.
    kinds.ServiceBroker.API: (Reconciler("listing", catalog_sync.reconcile),),
    NAMESPACE: (Reconciler("offering", offering.reconcile),),
    DEPLOYMENT: (Reconciler("projection", projection.reconcile_deployment),),
    STATEFUL_SET: (Reconciler("projection", projection.reconcile_stateful_set),),
    TenantRegistry.API: (Reconciler("registry", tenant_registry.reconcile),),
    Tenant.API: (Reconciler("tenant", tenant.reconcile),),
}
_WHILE_REBUILDING = (Reconciler("rebuild", rebuild.reconcile),)
_SELECTORS = {NAMESPACE: offering.PROJECT_SELECTOR} | dict.fromkeys(
    projection.WORKLOAD_TYPES, projection.BINDABLE_SELECTOR
)
_REQUEUE_FLOOR_FACTOR, _MAX_REQUEUE_FLOOR_SECONDS = 3, 1.5
_YIELD_FACTOR, _MAX_YIELD_SECONDS = 20, 0.1

log = logging.getLogger(__name__)


class WorkerPool(Enum):
    """A group of workers. Thousands of items in one pool do not delay another."""

    MAIN = auto()
    NEW_SERVICES = auto()
    REFUSED_SERVICES = auto()
    REGISTRIES = auto()
    TENANTS = auto()


_WORKERS_PER_POOL = {
    WorkerPool.MAIN: 6,
    WorkerPool.NEW_SERVICES: 3,
    WorkerPool.REFUSED_SERVICES: 1,
    WorkerPool.REGISTRIES: 3,
    WorkerPool.TENANTS: 3,
}
_POOL_BY_KIND = {TenantRegistry.API: WorkerPool.REGISTRIES, Tenant.API: WorkerPool.TENANTS}
_POOL_BY_PLACEMENT_STATE = {
    PlacementState.NEW: WorkerPool.NEW_SERVICES,
    PlacementState.REFUSED: WorkerPool.REFUSED_SERVICES,
    PlacementState.NO_CAPACITY: WorkerPool.REFUSED_SERVICES,
}


def choose_pool(store: ResourceStore, work: WorkItem) -> WorkerPool:
    if isinstance(work, BulkEnqueue):
        return WorkerPool.MAIN
    api, key = work
    if api == ManagedService.API and (services := store.caches[api].get_group(key)):
        return _POOL_BY_PLACEMENT_STATE.get(get_placement_state(services[-1]), WorkerPool.MAIN)
    return _POOL_BY_KIND.get(api, WorkerPool.MAIN)


class Controller:
    def __init__(
        self,
        cluster: Cluster,
        plane: Plane,
        recorder: MetricsRecorder,
        endpoint: TelemetryEndpoint,
        recovery: RecoveryLog | None = None,
    ) -> None:
        caches: dict[ApiType, ObjectCache] = {}
        store, placement_lock = ResourceStore(cluster, caches), threading.RLock()
        self._queue = WorkQueue[WorkItem](partial(choose_pool, store))
        self._triggers = triggers = ChangeHandler(store, self._queue, placement_lock)
        for api in (NAMESPACE, *(kind.API for kind in KINDS), *projection.WORKLOAD_TYPES):
            watch_status = api.namespaced and api not in projection.WORKLOAD_TYPES
            caches[api] = ObjectCache(
                partial(triggers.on_change, api), notify_on_status=watch_status
            )
        self._context = ControllerContext(
            store,
            plane,
            recorder,
            triggers.on_change,
            triggers.enqueue,
            placement_lock=placement_lock,
            recovery=recovery,
        )
        self._telemetry_endpoint = endpoint

    def run(self) -> None:
        never, store = threading.Event(), self._context.store
        for api, cache in store.caches.items():
            watch = partial(
                list_and_watch, store.cluster, api, cache, never, _SELECTORS.get(api, "")
            )
            threading.Thread(target=watch, name=api.plural, daemon=True).start()
        for cache in store.caches.values():
            cache.synced.wait()
        rebuild.plan(self._context)
        start_telemetry_server(self._context, self._telemetry_endpoint)
        backup_copies.start(self._context)
        for pool in Counter(_WORKERS_PER_POOL).elements():
            threading.Thread(
                target=self._run_worker, args=(pool,), name=pool.name, daemon=True
            ).start()
        metrics.ACTIVE.set(1)
        metrics.QUEUE_AGE.set_function(
            partial(self._queue.oldest_due_age, (WorkerPool.MAIN, WorkerPool.NEW_SERVICES))
        )
        log.info("Reconciling for the data plane %s", self._context.plane.name)
        never.wait()

    def _run_worker(self, pool: WorkerPool) -> None:
        while True:
            work = self._queue.get(pool)
            if isinstance(work, BulkEnqueue):
                self._triggers.enqueue_bulk(work)
                self._queue.done(work)
                continue
            elapsed = self._process(*work)
            if pool in _POOL_BY_PLACEMENT_STATE.values() and self._queue.is_busy(WorkerPool.MAIN):
                # Yield the GIL, or unplaced services would starve the main pool.
                time.sleep(min(elapsed * _YIELD_FACTOR, _MAX_YIELD_SECONDS))

    def _process(self, api: ApiType, key: ObjectKey) -> float:
        """Reconciles an object, requeues it and logs its decisions. Returns the seconds taken."""
        started = time.monotonic()
        with decision_log.collect() as decisions:
            delay, failed = self._reconcile(api, key)
        elapsed = time.monotonic() - started
        metrics.RECONCILE_DURATION.labels(api.kind).observe(elapsed)
        if delay is not None:
            # On a busy machine, reconciling again at once would slow what is being waited for.
            delay = max(delay, min(elapsed * _REQUEUE_FLOOR_FACTOR, _MAX_REQUEUE_FLOOR_SECONDS))
        if failed:
            delay = self._queue.retry_with_backoff((api, key), delay)
        else:
            self._queue.done((api, key), delay)
        for decision in decisions:
            decision.log(delay)
        return elapsed

    def _reconcile(self, api: ApiType, key: ObjectKey) -> tuple[float | None, bool]:
        """Runs every reconciler, even after one fails. Returns the delay, and whether any did."""
        delays, failed = [], False
        rebuilding = api == ManagedService.API and rebuild.is_running(self._context, key)
        for name, reconcile in _WHILE_REBUILDING if rebuilding else RECONCILERS[api]:
            errors = metrics.RECONCILE_ERRORS.labels(name)
            decision_log.current_reconciler.set(name)
            try:
                delays.append(reconcile(self._context, key))
            except Exception as error:
                failed = True
                decision_log.record_retry(api, key.namespace, key.name, error)
                if not isinstance(error, ConflictError | NotFoundError):  # The cache was behind.
                    errors.inc()
        if api == ManagedService.API:
            self._triggers.check_reservations(key)
        return min((delay for delay in delays if delay is not None), default=None), failed
