"""Whose turn it is when an object has changed."""

import threading
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from enum import Enum, auto

from chandlery.adapters.kube.builtin import NAMESPACE
from chandlery.contract.kinds import (
    BROKER_KINDS,
    DeletedService,
    ManagedService,
    ManagedServiceClass,
    ServiceBroker,
    ServiceOffering,
    Tenant,
    TenantRegistry,
    TenantTemplate,
)
from chandlery.contract.meta import ApiType
from chandlery.controller import reservations
from chandlery.controller.cache import ObjectKey, reconcile_key
from chandlery.controller.placement_state import UNPLACED_STATES, PlacementState
from chandlery.controller.reconcilers.projection import WORKLOAD_TYPES
from chandlery.controller.store import ResourceStore
from chandlery.controller.workqueue import WorkQueue


class BulkEnqueue(Enum):
    """A turn that only queues others, so that a burst of changes walks the services once."""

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
        placing: AbstractContextManager[object],
    ) -> None:
        self._store, self._queue, self._placement_lock = store, queue, placing
        self._reservation_fingerprints: dict[ObjectKey, list[object]] = {}
        self._fingerprint_lock = threading.Lock()
        self._handlers: dict[ApiType, Callable[[ApiType, ObjectKey], None]] = {
            ManagedService.API: self._on_service,
            DeletedService.API: self._on_service,
            NAMESPACE: self._on_project,
            ServiceOffering.API: self._on_offering,
            Tenant.API: self._on_tenant,
            TenantRegistry.API: self._on_registry,
            TenantTemplate.API: self._on_registry,
            **{kind.API: self._on_broker for kind in BROKER_KINDS},
            **dict.fromkeys(WORKLOAD_TYPES, self.enqueue),
        }

    def on_change(self, api: ApiType, key: ObjectKey) -> None:
        """Queues the object's own work, and all that may depend on it."""
        otherwise = self._on_service_child if api.namespaced else self._on_catalog
        self._handlers.get(api, otherwise)(api, key)

    def enqueue(self, api: ApiType, key: ObjectKey, delay: float = 0) -> None:
        self._queue.add((api, key), delay)

    def check_reservations(self, key: ObjectKey) -> None:
        """Other services, and the catalog, care for nothing of a service but what it books."""
        with self._fingerprint_lock:
            before, booked = (
                self._reservation_fingerprints.pop(key, []),
                reservations.reservation_fingerprint(self._store, key),
            )
            if booked:
                self._reservation_fingerprints[key] = booked
        if booked != before:
            self.enqueue(ManagedServiceClass.API, _CATALOG_KEY)
            self._queue.add(BulkEnqueue.NO_CAPACITY, _DEBOUNCE_SECONDS)

    def enqueue_bulk(self, sweep: BulkEnqueue) -> None:
        if sweep is BulkEnqueue.NO_CAPACITY:
            # Whoever is being refused for room that has just come free says so by then.
            with self._placement_lock:
                short = self._store.service_keys_in_states(PlacementState.NO_CAPACITY)
            self._enqueue_services(short)
        elif sweep is BulkEnqueue.BROKERED:
            services = self._store.list_raw(ManagedService.API)
            self._enqueue_services(
                reconcile_key(e) for e in services if "kind" in e["spec"]["classRef"]
            )
        else:
            for project in self._store.list_raw(NAMESPACE):
                self.enqueue(NAMESPACE, reconcile_key(project))
            self._enqueue_services(self._store.service_keys_in_states(*PlacementState))

    def _on_service(self, api: ApiType, key: ObjectKey) -> None:
        self.enqueue(ManagedService.API, key)
        self.check_reservations(key)

    def _on_service_child(self, api: ApiType, key: ObjectKey) -> None:
        self.enqueue(ManagedService.API, key)

    def _on_catalog(self, api: ApiType, key: ObjectKey) -> None:
        self.enqueue(ManagedServiceClass.API, _CATALOG_KEY)
        self._queue.add(BulkEnqueue.ALL, _DEBOUNCE_SECONDS)

    def _on_project(self, api: ApiType, key: ObjectKey) -> None:
        """Its limit may have changed, or its organization, whose other projects count it."""
        self.enqueue(NAMESPACE, key)
        self._enqueue_all_in_project(ServiceBroker.API, key.name)
        unplaced = self._store.service_keys_in_states(*UNPLACED_STATES)
        self._enqueue_services(each for each in unplaced if each.namespace == key.name)
        self._queue.add(BulkEnqueue.NO_CAPACITY, _DEBOUNCE_SECONDS)

    def _on_offering(self, api: ApiType, project: ObjectKey) -> None:
        self.enqueue(NAMESPACE, project)

    def _on_broker(self, api: ApiType, key: ObjectKey) -> None:
        self.enqueue(ServiceBroker.API, key)
        self._queue.add(BulkEnqueue.BROKERED, _DEBOUNCE_SECONDS)

    def _on_registry(self, api: ApiType, key: ObjectKey) -> None:
        self.enqueue(TenantRegistry.API, key, _REGISTRY_DEBOUNCE_SECONDS)

    def _on_tenant(self, api: ApiType, key: ObjectKey) -> None:
        self.enqueue(api, key)
        self._enqueue_all_in_project(TenantRegistry.API, key.namespace, _REGISTRY_DEBOUNCE_SECONDS)

    def _enqueue_services(self, keys: Iterable[ObjectKey]) -> None:
        for key in keys:
            self.enqueue(ManagedService.API, key)

    def _enqueue_all_in_project(self, api: ApiType, project: str, delay: float = 0) -> None:
        for key in map(reconcile_key, self._store.list_raw(api)):
            if key.namespace == project:
                self.enqueue(api, key, delay)
