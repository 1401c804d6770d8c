"""Watches feed a work queue; workers take one service, one project, or the catalog."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Callable
from enum import Enum, auto
from functools import partial

from chandlery.adapters.kube.builtin import DEPLOYMENT, NAMESPACE, STATEFUL_SET
from chandlery.adapters.kube.cluster import Cluster
from chandlery.adapters.kube.errors import Conflict, NotFound
from chandlery.adapters.kube.watch import follow
from chandlery.adapters.telemetry import Door
from chandlery.contract.errors import ChandleryError
from chandlery.contract.kinds import (
    KINDS,
    ManagedService,
    ManagedServiceClass,
    ServiceBroker,
    Tenant,
    TenantRegistry,
)
from chandlery.contract.meta import ApiType
from chandlery.controller import metrics
from chandlery.controller.brokers import binding as brokered_binding
from chandlery.controller.brokers import instance, listing
from chandlery.controller.cache import Cache, Key
from chandlery.controller.context import Context
from chandlery.controller.planes.interface import Plane
from chandlery.controller.progress import Progress, progress_of
from chandlery.controller.reconcilers import (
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
from chandlery.controller.registry import registry, tenant
from chandlery.controller.store import Store
from chandlery.controller.telemetry.recorder import Recorder
from chandlery.controller.telemetry.server import serve
from chandlery.controller.triggers import Sweep, Triggers, Work
from chandlery.controller.workqueue import WorkQueue

Step = Callable[[Context, Key], float | None]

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
_REST_FACTOR, _LONGEST_REST = 3, 1.5
_YIELD_FACTOR, _LONGEST_YIELD = 20, 0.1

log = logging.getLogger(__name__)


class Lane(Enum):
    """Each has workers of its own, so thousands of one sort hold up none of another."""

    MAIN = auto()
    NEW_SERVICES = auto()
    REFUSED_SERVICES = auto()
    REGISTRIES = auto()
    TENANTS = auto()


_WORKERS = {
    Lane.MAIN: 6,
    Lane.NEW_SERVICES: 3,
    Lane.REFUSED_SERVICES: 1,
    Lane.REGISTRIES: 3,
    Lane.TENANTS: 3,
}
_LANE_OF_KIND = {TenantRegistry.API: Lane.REGISTRIES, Tenant.API: Lane.TENANTS}
_LANE_OF_SERVICE = {
    Progress.NEW: Lane.NEW_SERVICES,
    Progress.REFUSED: Lane.REFUSED_SERVICES,
    Progress.NO_CAPACITY: Lane.REFUSED_SERVICES,
}


def lane_of(store: Store, work: Work) -> Lane:
    if isinstance(work, Sweep):
        return Lane.MAIN
    api, key = work
    if api == ManagedService.API and (services := store.caches[api].get_group(key)):
        return _LANE_OF_SERVICE.get(progress_of(services[-1]), Lane.MAIN)
    return _LANE_OF_KIND.get(api, Lane.MAIN)


class Controller:
    def __init__(self, cluster: Cluster, plane: Plane, recorder: Recorder, door: Door) -> None:
        caches: dict[ApiType, Cache] = {}
        store, placing = Store(cluster, caches), threading.RLock()
        self._queue = WorkQueue[Work](partial(lane_of, store))
        self._triggers = triggers = Triggers(store, self._queue, placing)
        for api in (NAMESPACE, *(kind.API for kind in KINDS), *projection.WORKLOADS):
            heeds_status = api.namespaced and api not in projection.WORKLOADS
            caches[api] = Cache(partial(triggers.on_change, api), notify_on_status=heeds_status)
        self._context = Context(
            store, plane, recorder, triggers.on_change, triggers.enqueue, placement_lock=placing
        )
        self._telemetry_endpoint = door

    def run(self) -> None:
        never, store = threading.Event(), self._context.store
        for api, cache in store.caches.items():
            watch = partial(follow, store.cluster, api, cache, never, _SELECTORS.get(api, ""))
            threading.Thread(target=watch, name=api.plural, daemon=True).start()
        for cache in store.caches.values():
            cache.synced.wait()
        serve(self._context, self._telemetry_endpoint)
        for lane in Counter(_WORKERS).elements():
            threading.Thread(
                target=self._run_worker, args=(lane,), name=lane.name, daemon=True
            ).start()
        metrics.ACTIVE.set(1)
        metrics.QUEUE_AGE.set_function(
            partial(self._queue.oldest_due_age, (Lane.MAIN, Lane.NEW_SERVICES))
        )
        log.info("Reconciling for the data plane %s", self._context.plane.name)
        never.wait()

    def _run_worker(self, lane: Lane) -> None:
        while True:
            work = self._queue.get(lane)
            if isinstance(work, Sweep):
                self._triggers.enqueue_bulk(work)
                self._queue.done(work)
                continue
            began = time.monotonic()
            again_in, failed = self._reconcile(*work)
            took = time.monotonic() - began
            metrics.TURNS.labels(work[0].kind).observe(took)
            if again_in is not None:
                # On a busy machine, looking again at once would slow what is being waited for.
                again_in = max(again_in, min(took * _REST_FACTOR, _LONGEST_REST))
            (self._queue.retry_with_backoff if failed else self._queue.done)(work, again_in)
            if lane in _LANE_OF_SERVICE.values() and self._queue.is_busy(Lane.MAIN):
                # Threads share one interpreter, which these would otherwise keep to themselves.
                time.sleep(min(took * _YIELD_FACTOR, _LONGEST_YIELD))

    def _reconcile(self, api: ApiType, key: Key) -> tuple[float | None, bool]:
        """When to look again, and whether a step failed. The others have their turn even then."""
        delays, failed = [], False
        for step in STEPS[api]:
            errors = metrics.ERRORS.labels(step.__module__.rpartition(".")[2])
            try:
                delays.append(step(self._context, key))
            except (Conflict, NotFound):
                failed = True  # The cache was behind.
            except Exception as error:
                failed = True
                errors.inc()
                unexpected = not isinstance(error, ChandleryError)
                log.warning("%s %s: %s", step.__module__, key, error, exc_info=unexpected)
        if api == ManagedService.API:
            self._triggers.check_reservations(key)
        return min((delay for delay in delays if delay is not None), default=None), failed
