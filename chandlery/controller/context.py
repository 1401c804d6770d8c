"""Defines the context that every reconciler receives, and the standard requeue delays."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import Enum, auto

from chandlery.adapters.dump_transfer import DownloadSlots
from chandlery.contract.errors import ChandleryError, RefusedError
from chandlery.contract.kinds import ManagedService
from chandlery.contract.meta import ApiType, utc_now
from chandlery.contract.rules.brokers.protocol import BrokerResponse
from chandlery.controller.background_calls import BackgroundCalls
from chandlery.controller.cache import ObjectKey
from chandlery.controller.call_results import ParsedBrokerCatalog, SyncResult
from chandlery.controller.metrics_recorder import MetricsRecorder
from chandlery.controller.planes.interface import Driver, Plane
from chandlery.controller.planes.recovery_log import RecoveryLog
from chandlery.controller.store import ResourceStore
from chandlery.controller.tenant_tracker import TenantTracker

# Seconds after which a reconciler asks for its object to be requeued.
REQUEUE_SOON = 0.5
REQUEUE_IDLE = 10.0
REQUEUE_SLOW = 300.0
# For objects that come in thousands, and that every relevant change enqueues anyway.
REQUEUE_RARE = 3600.0


class Backend(Enum):
    """What runs a service, as this controller sees it. It decides which reconcilers run."""

    THIS_PLANE = auto()
    BROKER = auto()
    """The leader calls the broker, whichever plane it serves."""
    OTHER_PLANE = auto()
    """Its engine is out of reach, and must not be created again here."""


@dataclass(frozen=True)
class ControllerContext:
    store: ResourceStore
    plane: Plane
    recorder: MetricsRecorder
    notify_changed: Callable[[ApiType, ObjectKey], None]
    """Reports the controller's own write to dependent objects, since no watch will."""
    enqueue: Callable[[ApiType, ObjectKey], None]
    """Enqueues only that object."""
    broker_calls: BackgroundCalls[BrokerResponse] = field(default_factory=BackgroundCalls)
    catalog_fetches: BackgroundCalls[ParsedBrokerCatalog | RefusedError] = field(
        default_factory=BackgroundCalls
    )
    registry_syncs: BackgroundCalls[SyncResult | ChandleryError] = field(
        default_factory=BackgroundCalls
    )
    tenant_tracker: TenantTracker = field(default_factory=TenantTracker)
    download_slots: DownloadSlots = field(default_factory=DownloadSlots)
    started_at: datetime = field(default_factory=utc_now)
    # Held from counting reservations until a new one is saved, so two cannot share a slot.
    placement_lock: threading.RLock = field(default_factory=threading.RLock)
    recovery: RecoveryLog | None = None
    """None unless the plane's engines are in a home."""

    def heartbeat(self, last: datetime | None, interval: timedelta) -> datetime:
        """Returns `last`, or the time now if it is stale or an earlier controller wrote it."""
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
