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
from chandlery.controller import bookings
from chandlery.controller.cache import Key, key_of
from chandlery.controller.progress import UNPLACED, Progress
from chandlery.controller.reconcilers.projection import WORKLOADS
from chandlery.controller.store import Store
from chandlery.controller.workqueue import WorkQueue


class Sweep(Enum):
    """A turn that only queues others, so that a burst of changes walks the services once."""

    NO_CAPACITY = auto()
    BROKERED = auto()
    ALL = auto()


Work = tuple[ApiType, Key] | Sweep

_GATHER_SECONDS, _COUNT_SECONDS = 0.1, 0.5
_CATALOG = Key("", "")


class Triggers:
    def __init__(
        self, store: Store, queue: WorkQueue[Work], placing: AbstractContextManager[object]
    ) -> None:
        self._store, self._queue, self._placement_lock = store, queue, placing
        self._reservation_fingerprints: dict[Key, list[object]] = {}
        self._fingerprint_lock = threading.Lock()
        self._handlers: dict[ApiType, Callable[[ApiType, Key], None]] = {
            ManagedService.API: self._on_service,
            DeletedService.API: self._on_service,
            NAMESPACE: self._on_project,
            ServiceOffering.API: self._on_offering,
            Tenant.API: self._on_tenant,
            TenantRegistry.API: self._on_registry,
            TenantTemplate.API: self._on_registry,
            **{kind.API: self._on_broker for kind in BROKER_KINDS},
            **dict.fromkeys(WORKLOADS, self.enqueue),
        }

    def on_change(self, api: ApiType, key: Key) -> None:
        """Queues the object's own work, and all that may depend on it."""
        otherwise = self._on_service_child if api.namespaced else self._on_catalog
        self._handlers.get(api, otherwise)(api, key)

    def enqueue(self, api: ApiType, key: Key, delay: float = 0) -> None:
        self._queue.add((api, key), delay)

    def check_reservations(self, key: Key) -> None:
        """Other services, and the catalog, care for nothing of a service but what it books."""
        with self._fingerprint_lock:
            before, booked = (
                self._reservation_fingerprints.pop(key, []),
                bookings.mark_of(self._store, key),
            )
            if booked:
                self._reservation_fingerprints[key] = booked
        if booked != before:
            self.enqueue(ManagedServiceClass.API, _CATALOG)
            self._queue.add(Sweep.NO_CAPACITY, _GATHER_SECONDS)

    def enqueue_bulk(self, sweep: Sweep) -> None:
        if sweep is Sweep.NO_CAPACITY:
            # Whoever is being refused for room that has just come free says so by then.
            with self._placement_lock:
                short = self._store.service_keys_in_states(Progress.NO_CAPACITY)
            self._enqueue_services(short)
        elif sweep is Sweep.BROKERED:
            services = self._store.list_raw(ManagedService.API)
            self._enqueue_services(key_of(e) for e in services if "kind" in e["spec"]["classRef"])
        else:
            for project in self._store.list_raw(NAMESPACE):
                self.enqueue(NAMESPACE, key_of(project))
            self._enqueue_services(self._store.service_keys_in_states(*Progress))

    def _on_service(self, api: ApiType, key: Key) -> None:
        self.enqueue(ManagedService.API, key)
        self.check_reservations(key)

    def _on_service_child(self, api: ApiType, key: Key) -> None:
        self.enqueue(ManagedService.API, key)

    def _on_catalog(self, api: ApiType, key: Key) -> None:
        self.enqueue(ManagedServiceClass.API, _CATALOG)
        self._queue.add(Sweep.ALL, _GATHER_SECONDS)

    def _on_project(self, api: ApiType, key: Key) -> None:
        """Its limit may have changed, or its organization, whose other projects count it."""
        self.enqueue(NAMESPACE, key)
        self._enqueue_all_in_project(ServiceBroker.API, key.name)
        unplaced = self._store.service_keys_in_states(*UNPLACED)
        self._enqueue_services(each for each in unplaced if each.namespace == key.name)
        self._queue.add(Sweep.NO_CAPACITY, _GATHER_SECONDS)

    def _on_offering(self, api: ApiType, project: Key) -> None:
        self.enqueue(NAMESPACE, project)

    def _on_broker(self, api: ApiType, key: Key) -> None:
        self.enqueue(ServiceBroker.API, key)
        self._queue.add(Sweep.BROKERED, _GATHER_SECONDS)

    def _on_registry(self, api: ApiType, key: Key) -> None:
        self.enqueue(TenantRegistry.API, key, _COUNT_SECONDS)

    def _on_tenant(self, api: ApiType, key: Key) -> None:
        self.enqueue(api, key)
        self._enqueue_all_in_project(TenantRegistry.API, key.namespace, _COUNT_SECONDS)

    def _enqueue_services(self, keys: Iterable[Key]) -> None:
        for key in keys:
            self.enqueue(ManagedService.API, key)

    def _enqueue_all_in_project(self, api: ApiType, project: str, delay: float = 0) -> None:
        for key in map(key_of, self._store.list_raw(api)):
            if key.namespace == project:
                self.enqueue(api, key, delay)
