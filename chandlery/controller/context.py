import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta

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

# Seconds until a reconciler wants to look again.
REQUEUE_SOON = 0.5
REQUEUE_IDLE = 10.0
REQUEUE_SLOW = 300.0
# For what may come in thousands, and is woken by every change that bears on it.
REQUEUE_RARE = 3600.0


@dataclass(frozen=True)
class ControllerContext:
    store: ResourceStore
    plane: Plane
    recorder: MetricsRecorder
    notify_changed: Callable[[ApiType, ObjectKey], None]
    """Tells the controller of its own writes that others depend on: no watch will."""
    enqueue: Callable[[ApiType, ObjectKey], None] = lambda api, key: None
    """Gives just that object another turn."""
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

    def runs_engine_of(self, service: ManagedService) -> bool:
        """Another home's engines are out of reach, and must not be made anew here."""
        return not service.brokered and service.status.data_plane in (None, self.plane.name)

    def is_responsible_for(self, service: ManagedService) -> bool:
        """What a brokered service cannot do is refused by whichever controller is active."""
        return service.brokered or self.runs_engine_of(service)

    def driver_for(self, service: ManagedService) -> Driver:
        assert service.status.pins is not None
        return self.plane.drivers[service.status.pins.family]
