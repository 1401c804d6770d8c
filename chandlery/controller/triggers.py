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

    SHORT_OF_ROOM = auto()
    OF_BROKERS = auto()
    EVERYTHING = auto()


Work = tuple[ApiType, Key] | Sweep

_GATHER_SECONDS, _COUNT_SECONDS = 0.1, 0.5
_CATALOG = Key("", "")


class Triggers:
    def __init__(
        self, store: Store, queue: WorkQueue[Work], placing: AbstractContextManager[object]
    ) -> None:
        self._store, self._queue, self._placing = store, queue, placing
        self._booked: dict[Key, list[object]] = {}
        self._counting = threading.Lock()
        self._rules: dict[ApiType, Callable[[ApiType, Key], None]] = {
            ManagedService.API: self._on_engine,
            DeletedService.API: self._on_engine,
            NAMESPACE: self._on_project,
            ServiceOffering.API: self._on_offering,
            Tenant.API: self._on_tenant,
            TenantRegistry.API: self._on_registry,
            TenantTemplate.API: self._on_registry,
            **{kind.API: self._on_broker for kind in BROKER_KINDS},
            **dict.fromkeys(WORKLOADS, self.wake),
        }

    def changed(self, api: ApiType, key: Key) -> None:
        """Queues the object's own work, and all that may depend on it."""
        otherwise = self._on_part_of_service if api.namespaced else self._on_catalog
        self._rules.get(api, otherwise)(api, key)

    def wake(self, api: ApiType, key: Key, delay: float = 0) -> None:
        self._queue.add((api, key), delay)

    def recount(self, key: Key) -> None:
        """Other services, and the catalog, care for nothing of a service but what it books."""
        with self._counting:
            before, booked = self._booked.pop(key, []), bookings.mark_of(self._store, key)
            if booked:
                self._booked[key] = booked
        if booked != before:
            self.wake(ManagedServiceClass.API, _CATALOG)
            self._queue.add(Sweep.SHORT_OF_ROOM, _GATHER_SECONDS)

    def sweep(self, sweep: Sweep) -> None:
        if sweep is Sweep.SHORT_OF_ROOM:
            # Whoever is being refused for room that has just come free says so by then.
            with self._placing:
                short = self._store.services_that_are(Progress.SHORT_OF_ROOM)
            self._wake_services(short)
        elif sweep is Sweep.OF_BROKERS:
            services = self._store.raw(ManagedService.API)
            self._wake_services(key_of(e) for e in services if "kind" in e["spec"]["classRef"])
        else:
            for project in self._store.raw(NAMESPACE):
                self.wake(NAMESPACE, key_of(project))
            self._wake_services(self._store.services_that_are(*Progress))

    def _on_engine(self, api: ApiType, key: Key) -> None:
        self.wake(ManagedService.API, key)
        self.recount(key)

    def _on_part_of_service(self, api: ApiType, key: Key) -> None:
        self.wake(ManagedService.API, key)

    def _on_catalog(self, api: ApiType, key: Key) -> None:
        self.wake(ManagedServiceClass.API, _CATALOG)
        self._queue.add(Sweep.EVERYTHING, _GATHER_SECONDS)

    def _on_project(self, api: ApiType, key: Key) -> None:
        """Its limit may have changed, or its organization, whose other projects count it."""
        self.wake(NAMESPACE, key)
        self._wake_all_in(ServiceBroker.API, key.name)
        unplaced = self._store.services_that_are(*UNPLACED)
        self._wake_services(each for each in unplaced if each.namespace == key.name)
        self._queue.add(Sweep.SHORT_OF_ROOM, _GATHER_SECONDS)

    def _on_offering(self, api: ApiType, project: Key) -> None:
        self.wake(NAMESPACE, project)

    def _on_broker(self, api: ApiType, key: Key) -> None:
        self.wake(ServiceBroker.API, key)
        self._queue.add(Sweep.OF_BROKERS, _GATHER_SECONDS)

    def _on_registry(self, api: ApiType, key: Key) -> None:
        self.wake(TenantRegistry.API, key, _COUNT_SECONDS)

    def _on_tenant(self, api: ApiType, key: Key) -> None:
        self.wake(api, key)
        self._wake_all_in(TenantRegistry.API, key.namespace, _COUNT_SECONDS)

    def _wake_services(self, keys: Iterable[Key]) -> None:
        for key in keys:
            self.wake(ManagedService.API, key)

    def _wake_all_in(self, api: ApiType, project: str, delay: float = 0) -> None:
        for key in map(key_of, self._store.raw(api)):
            if key.namespace == project:
                self.wake(api, key, delay)
