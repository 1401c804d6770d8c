import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import Enum, auto

from chandlery.contract.errors import ChandleryError, RefusedError
from chandlery.contract.kinds import ManagedService
from chandlery.contract.meta import ApiType, utc_now
from chandlery.contract.rules.brokers.protocol import BrokerResponse
from chandlery.controller.background_calls import BackgroundCalls
from chandlery.controller.cache import ObjectKey
from chandlery.controller.call_results import ParsedBrokerCatalog, SyncResult
from chandlery.controller.metrics_recorder import MetricsRecorder
from chandlery.controller.planes.interface import Driver, Plane
from chandlery.controller.store import ResourceStore
from chandlery.controller.tenant_tracker import TenantTracker

# Seconds after which a reconciler asks for its object to be requeued.
REQUEUE_SOON = 0.5
REQUEUE_IDLE = 10.0
REQUEUE_SLOW = 300.0
# For what may come in thousands, and is woken by every change that bears on it.
REQUEUE_RARE = 3600.0


class Backend(Enum):
    """What runs a service, as this controller sees it. It decides which reconcilers run."""

    THIS_PLANE = auto()
    BROKER = auto()
    """Whichever controller is active calls the broker."""
    OTHER_PLANE = auto()
    """Its engine is out of reach, and must not be created again here."""


@dataclass(frozen=True)
class ControllerContext:
    store: ResourceStore
    plane: Plane
    recorder: MetricsRecorder
    notify_changed: Callable[[ApiType, ObjectKey], None]
    """Tells the controller of its own writes that others depend on: no watch will."""
    enqueue: Callable[[ApiType, ObjectKey], None]
    """Queues that object alone."""
    broker_calls: BackgroundCalls[BrokerResponse] = field(default_factory=BackgroundCalls)
    catalog_fetches: BackgroundCalls[ParsedBrokerCatalog | RefusedError] = field(
        default_factory=BackgroundCalls
    )
    registry_syncs: BackgroundCalls[SyncResult | ChandleryError] = field(
        default_factory=BackgroundCalls
    )
    tenant_tracker: TenantTracker = field(default_factory=TenantTracker)
    started_at: datetime = field(default_factory=utc_now)
    # Held from counting what is booked until a booking is recorded, so two cannot share a slot.
    placement_lock: threading.RLock = field(default_factory=threading.RLock)

    def heartbeat(self, last: datetime | None, interval: timedelta) -> datetime:
        """`last`, unless it is due for renewal or was written by an earlier controller."""
        now = utc_now()
        return last if last and last >= self.started_at and now - last < interval else now

    def backend_of(self, service: ManagedService) -> Backend:
        if service.brokered:
            return Backend.BROKER
        here = service.status.data_plane in (None, self.plane.name)
        return Backend.THIS_PLANE if here else Backend.OTHER_PLANE

    def runs_engine_of(self, service: ManagedService) -> bool:
        return self.backend_of(service) is Backend.THIS_PLANE

    def is_on_other_plane(self, service: ManagedService | None) -> bool:
        return service is not None and self.backend_of(service) is Backend.OTHER_PLANE

    def driver_for(self, service: ManagedService) -> Driver:
        assert service.status.pins is not None
        return self.plane.drivers[service.status.pins.family]
