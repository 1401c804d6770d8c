import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from chandlery.contract.errors import ChandleryError, Refused
from chandlery.contract.kinds import ManagedService
from chandlery.contract.meta import ApiType, utc_now
from chandlery.contract.rules.brokers.listing import Listing
from chandlery.contract.rules.brokers.protocol import Reply
from chandlery.contract.rules.registry.sync import Synced
from chandlery.controller.cache import Key
from chandlery.controller.calls import Calls
from chandlery.controller.planes.interface import Driver, Plane
from chandlery.controller.registry.memory import Memory
from chandlery.controller.store import Store
from chandlery.controller.telemetry.recorder import Recorder

# Seconds until a reconciler wants to look again.
SOON = 0.5
AT_REST = 10.0
EVENTUALLY = 300.0
# For what may come in thousands, and is woken by every change that bears on it.
RARELY = 3600.0


@dataclass(frozen=True)
class Context:
    store: Store
    plane: Plane
    recorder: Recorder
    notify_changed: Callable[[ApiType, Key], None]
    """Tells the controller of its own writes that others depend on: no watch will."""
    enqueue: Callable[[ApiType, Key], None] = lambda api, key: None
    """Gives just that object another turn."""
    broker_calls: Calls[Reply] = field(default_factory=Calls)
    catalog_fetches: Calls[Listing | Refused] = field(default_factory=Calls)
    registry_syncs: Calls[Synced | ChandleryError] = field(default_factory=Calls)
    tenant_tracker: Memory = field(default_factory=Memory)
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
