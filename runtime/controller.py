"""Watches feed a work queue; workers take one service, one project, or the catalog."""

import logging
import threading
import time
from collections.abc import Callable
from functools import partial

from adapters.kube.builtin import DEPLOYMENT, NAMESPACE, STATEFUL_SET
from adapters.kube.cluster import Cluster
from adapters.kube.errors import Conflict, NotFound
from adapters.kube.watch import follow
from adapters.telemetry import Door
from contract.errors import ChandleryError
from contract.kinds import (
    BROKER_KINDS,
    KINDS,
    DeletedService,
    ManagedService,
    ManagedServiceClass,
    ServiceBroker,
    ServiceOffering,
    Tenant,
    TenantRegistry,
    TenantTemplate,
)
from contract.meta import ApiType
from runtime import metrics
from runtime.brokers import binding as brokered_binding
from runtime.brokers import instance, listing
from runtime.cache import Cache, Key, key_of
from runtime.context import Context
from runtime.planes.interface import Plane
from runtime.reconcile import (
    backup,
    binding,
    catalog,
    credential_policy,
    deleted,
    drill,
    offering,
    operation,
    projection,
    provisioned_service,
    service,
    telemetry,
    user,
)
from runtime.registry import registry, tenant
from runtime.store import Store
from runtime.telemetry.recorder import Recorder
from runtime.telemetry.server import serve
from runtime.workqueue import WorkQueue

Step = Callable[[Context, Key], float | None]
Work = tuple[ApiType, Key]

_WORKERS, _REGISTRY_WORKERS = 6, 3
STEPS: dict[ApiType, tuple[Step, ...]] = {
    ManagedService.API: (
        service.reconcile,
        instance.reconcile,
        backup.reconcile,
        drill.reconcile,
        operation.reconcile,
        credential_policy.reconcile,
        user.reconcile,
        projection.release_deleted,
        brokered_binding.reconcile,
        binding.reconcile,
        provisioned_service.reconcile,
        deleted.reconcile,
        telemetry.reconcile,
    ),
    ManagedServiceClass.API: (catalog.reconcile,),
    # The provider's too, whose keys have no namespace.
    ServiceBroker.API: (listing.reconcile,),
    NAMESPACE: (offering.reconcile,),
    DEPLOYMENT: (projection.review_deployment,),
    STATEFUL_SET: (projection.review_stateful_set,),
    TenantRegistry.API: (registry.reconcile,),
    Tenant.API: (tenant.reconcile,),
}
_SELECTORS = {NAMESPACE: offering.SELECTOR} | dict.fromkeys(
    projection.WORKLOADS, projection.SELECTOR
)
_CATALOG: Work = (ManagedServiceClass.API, Key("", ""))
# Turns that only queue others, so that a burst of changes walks the services once.
_WAITING: Work = (ManagedService.API, Key("", "those that wait for a place"))
_EVERYTHING: Work = (ManagedService.API, Key("", "all, and every project"))
_BROKERED: Work = (ManagedService.API, Key("", "those that brokers run"))
_OF_BROKERS = {kind.API for kind in BROKER_KINDS}
_OF_REGISTRIES = {TenantRegistry.API, TenantTemplate.API, Tenant.API}
_GATHER_SECONDS, _COUNT_SECONDS = 0.1, 0.5
_REST_FACTOR, _LONGEST_REST = 3, 1.5

log = logging.getLogger(__name__)


class Controller:
    def __init__(self, cluster: Cluster, plane: Plane, recorder: Recorder, door: Door) -> None:
        self._queue = WorkQueue[Work]()
        # Thousands of Tenants hold up no service, and no registry's sync.
        self._own_queues = {api: WorkQueue[Work]() for api in (TenantRegistry.API, Tenant.API)}
        caches = {
            api: Cache(partial(self._changed, api), heeds_status=api.namespaced)
            for api in (NAMESPACE, *(kind.API for kind in KINDS))
        }
        for api in projection.WORKLOADS:
            caches[api] = Cache(partial(self._changed, api), heeds_status=False)
        self._store = Store(cluster, caches)
        self._plane, self._recorder, self._door = plane, recorder, door

    def run(self) -> None:
        never = threading.Event()
        for api, cache in self._store.caches.items():
            watch = partial(follow, self._store.cluster, api, cache, never, _SELECTORS.get(api, ""))
            threading.Thread(target=watch, name=api.plural, daemon=True).start()
        for cache in self._store.caches.values():
            cache.synced.wait()
        context = Context(self._store, self._plane, self._recorder, self._changed, self._add)
        serve(context, self._door)
        for queue in [self._queue] * _WORKERS + [*self._own_queues.values()] * _REGISTRY_WORKERS:
            threading.Thread(target=self._work, args=(context, queue), daemon=True).start()
        metrics.ACTIVE.set(1)
        metrics.QUEUE_AGE.set_function(self._queue.longest_wait)
        log.info("Reconciling for the data plane %s", self._plane.name)
        never.wait()

    def _add(self, api: ApiType, key: Key, delay: float = 0) -> None:
        self._own_queues.get(api, self._queue).add((api, key), delay)

    def _add_all_in(self, api: ApiType, project: str, delay: float = 0) -> None:
        for key in map(key_of, self._store.raw(api)):
            if key.namespace == project:
                self._add(api, key, delay)

    def _changed(self, api: ApiType, key: Key) -> None:
        """Queues the object's own work, and all that may depend on it."""
        if api == Tenant.API:
            self._add(api, key)
            self._add_all_in(TenantRegistry.API, key.namespace, _COUNT_SECONDS)
            return
        if api in _OF_REGISTRIES:
            self._add(TenantRegistry.API, key, _COUNT_SECONDS)
            return
        if api in _OF_BROKERS:
            self._add(ServiceBroker.API, key)
            self._queue.add(_BROKERED, _GATHER_SECONDS)
            return
        if api == NAMESPACE:
            self._add_all_in(ServiceBroker.API, key.name)
        if api in (NAMESPACE, ServiceOffering.API):
            self._queue.add((NAMESPACE, key))
        elif api in projection.WORKLOADS:
            self._queue.add((api, key))
        elif api.namespaced:
            self._queue.add((ManagedService.API, key))
        if api in (ManagedService.API, DeletedService.API, NAMESPACE):
            # What is booked, or a limit, may have changed.
            self._queue.add(_CATALOG)
            self._queue.add(_WAITING, _GATHER_SECONDS)
        elif not api.namespaced:
            self._queue.add(_CATALOG)
            self._queue.add(_EVERYTHING, _GATHER_SECONDS)

    def _wake(self, work: Work) -> None:
        for manifest in self._store.raw(ManagedService.API):
            waits = not {"pins", "brokered"} & manifest.get("status", {}).keys()
            brokered = "kind" in manifest["spec"]["classRef"]
            if work == _EVERYTHING or (brokered if work == _BROKERED else waits):
                self._queue.add((ManagedService.API, key_of(manifest)))
        for manifest in self._store.raw(NAMESPACE) if work == _EVERYTHING else ():
            self._queue.add((NAMESPACE, key_of(manifest)))

    def _work(self, context: Context, queue: WorkQueue[Work]) -> None:
        while True:
            api, key = work = queue.take()
            if work in (_WAITING, _EVERYTHING, _BROKERED):
                self._wake(work)
                queue.done(work)
                continue
            delays, failed, began = [], False, time.monotonic()
            # A step that fails does not keep the others from their turn.
            for step in STEPS[api]:
                errors = metrics.ERRORS.labels(step.__module__.rpartition(".")[2])
                try:
                    delays.append(step(context, key))
                except (Conflict, NotFound):
                    failed = True  # The cache was behind.
                except Exception as error:
                    failed = True
                    errors.inc()
                    unexpected = not isinstance(error, ChandleryError)
                    log.warning("%s %s: %s", step.__module__, key, error, exc_info=unexpected)
            metrics.TURNS.labels(api.kind).observe(time.monotonic() - began)
            again_in = min((delay for delay in delays if delay is not None), default=None)
            if again_in is not None:
                # On a busy machine, looking again at once would slow what is being waited for.
                again_in = max(
                    again_in, min((time.monotonic() - began) * _REST_FACTOR, _LONGEST_REST)
                )
            if failed:
                queue.failed(work, again_in)
            else:
                queue.done(work, again_in)
