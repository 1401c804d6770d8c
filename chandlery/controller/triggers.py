"""Decides which objects to enqueue when an object changes."""

import threading
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from enum import Enum, auto

from chandlery.adapters.kube.builtin import NAMESPACE
from chandlery.contract import kinds
from chandlery.contract.meta import ApiType
from chandlery.controller import reservations
from chandlery.controller.cache import ObjectKey, reconcile_key
from chandlery.controller.placement_state import UNPLACED_STATES, PlacementState
from chandlery.controller.reconcilers.projection import WORKLOAD_TYPES
from chandlery.controller.store import ResourceStore
from chandlery.controller.workqueue import WorkQueue


class BulkEnqueue(Enum):
    """A work item that only enqueues others, so that a burst of changes walks the services once."""

    NO_CAPACITY = auto()
    BROKERED = auto()
    ALL = auto()


WorkItem = tuple[ApiType, ObjectKey] | BulkEnqueue

_DEBOUNCE_SECONDS, _REGISTRY_DEBOUNCE_SECONDS = 0.1, 0.5
_CATALOG_KEY = ObjectKey("", "")


class ChangeHandler:
    def __init__(
        self,
        store: ResourceStore,
        queue: WorkQueue[WorkItem],
        placement_lock: AbstractContextManager[object],
    ) -> None:
        self._store, self._queue, self._placement_lock = store, queue, placement_lock
        self._reservation_fingerprints: dict[ObjectKey, list[object]] = {}
        self._fingerprint_lock = threading.Lock()
        self._handlers: dict[ApiType, Callable[[ApiType, ObjectKey], None]] = {
            kinds.ManagedService.API: self._on_service,
            kinds.DeletedService.API: self._on_service,
            NAMESPACE: self._on_project,
            kinds.ServiceOffering.API: self._on_offering,
            kinds.Tenant.API: self._on_tenant,
            kinds.TenantRegistry.API: self._on_registry,
            kinds.TenantTemplate.API: self._on_registry,
            **{kind.API: self._on_broker for kind in kinds.BROKER_KINDS},
            **dict.fromkeys(WORKLOAD_TYPES, self.enqueue),
        }

    def on_change(self, api: ApiType, key: ObjectKey) -> None:
        """Queues the object's own work, and all that may depend on it."""
        default = self._on_service_child if api.namespaced else self._on_catalog
        self._handlers.get(api, default)(api, key)

    def enqueue(self, api: ApiType, key: ObjectKey, delay: float = 0) -> None:
        self._queue.add((api, key), delay)

    def check_reservations(self, key: ObjectKey) -> None:
        """Enqueues the catalog and the services short of capacity, if a reservation changed."""
        with self._fingerprint_lock:
            before = self._reservation_fingerprints.pop(key, [])
            after = reservations.reservation_fingerprint(self._store, key)
            if after:
                self._reservation_fingerprints[key] = after
        if after != before:
            self.enqueue(kinds.ManagedServiceClass.API, _CATALOG_KEY)
            self._queue.add(BulkEnqueue.NO_CAPACITY, _DEBOUNCE_SECONDS)

    def enqueue_bulk(self, scope: BulkEnqueue) -> None:
        if scope is BulkEnqueue.NO_CAPACITY:
            # The lock waits for a placement that is being refused for the room just freed.
            with self._placement_lock:
                waiting = self._store.service_keys_in_states(PlacementState.NO_CAPACITY)
            self._enqueue_services(waiting)
        elif scope is BulkEnqueue.BROKERED:
            services = self._store.list_raw(kinds.ManagedService.API)
            brokered = (service for service in services if "kind" in service["spec"]["classRef"])
            self._enqueue_services(map(reconcile_key, brokered))
        else:
            for project in self._store.list_raw(NAMESPACE):
                self.enqueue(NAMESPACE, reconcile_key(project))
            self._enqueue_services(self._store.service_keys_in_states(*PlacementState))

    def _on_service(self, api: ApiType, key: ObjectKey) -> None:
        self.enqueue(kinds.ManagedService.API, key)
        self.check_reservations(key)

    def _on_service_child(self, api: ApiType, key: ObjectKey) -> None:
        self.enqueue(kinds.ManagedService.API, key)

    def _on_catalog(self, api: ApiType, key: ObjectKey) -> None:
        self.enqueue(kinds.ManagedServiceClass.API, _CATALOG_KEY)
        self._queue.add(BulkEnqueue.ALL, _DEBOUNCE_SECONDS)

    def _on_project(self, api: ApiType, key: ObjectKey) -> None:
        """Enqueues what depends on a project's limit or organization, which may have changed."""
        self.enqueue(NAMESPACE, key)
        self._enqueue_all_in_project(kinds.ServiceBroker.API, key.name)
        unplaced = self._store.service_keys_in_states(*UNPLACED_STATES)
        self._enqueue_services(service for service in unplaced if service.namespace == key.name)
        self._queue.add(BulkEnqueue.NO_CAPACITY, _DEBOUNCE_SECONDS)

    def _on_offering(self, api: ApiType, project: ObjectKey) -> None:
        self.enqueue(NAMESPACE, project)

    def _on_broker(self, api: ApiType, key: ObjectKey) -> None:
        self.enqueue(kinds.ServiceBroker.API, key)
        self._queue.add(BulkEnqueue.BROKERED, _DEBOUNCE_SECONDS)

    def _on_registry(self, api: ApiType, key: ObjectKey) -> None:
        self.enqueue(kinds.TenantRegistry.API, key, _REGISTRY_DEBOUNCE_SECONDS)

    def _on_tenant(self, api: ApiType, key: ObjectKey) -> None:
        self.enqueue(api, key)
        self._enqueue_all_in_project(
            kinds.TenantRegistry.API, key.namespace, _REGISTRY_DEBOUNCE_SECONDS
        )

    def _enqueue_services(self, keys: Iterable[ObjectKey]) -> None:
        for key in keys:
            self.enqueue(kinds.ManagedService.API, key)

    def _enqueue_all_in_project(self, api: ApiType, project: str, delay: float = 0) -> None:
        for key in map(reconcile_key, self._store.list_raw(api)):
            if key.namespace == project:
                self.enqueue(api, key, delay)
