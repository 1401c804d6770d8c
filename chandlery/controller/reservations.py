"""Computes what engines have reserved, from the objects each time rather than from a counter."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from chandlery.contract.kinds import DeletedService, ManagedService
from chandlery.contract.meta import Json, get_path
from chandlery.contract.quantities import parse_bytes
from chandlery.controller.cache import ObjectKey
from chandlery.controller.placement_state import (
    UNPLACED_STATES,
    PlacementState,
    get_placement_state,
)
from chandlery.controller.planes.interface import EngineId
from chandlery.controller.store import ResourceStore

_RESERVATION_FIELDS = (
    "metadata.uid",
    "status.effectiveConfiguration.instances",
    "status.effectiveConfiguration.storage",
    "status.effectiveConfiguration.storageClass",
    "status.topology.instances",
    "status.engineRemoved",
)


@dataclass(frozen=True)
class Reservation:
    engine: EngineId
    family: str
    class_name: str
    plan_name: str
    data_plane: str
    storage_class: str
    storage_bytes: int
    retained: bool = False
    starting_members: int = 0
    """How many members it has that have never run."""

    @classmethod
    def from_service(cls, service: Json) -> "Reservation":
        """Reads a placed service's unparsed JSON, since there may be thousands to count."""
        metadata, spec, status = service["metadata"], service["spec"], service["status"]
        config = status["effectiveConfiguration"]
        # While it shrinks, the members that are leaving still hold their storage.
        members = max(config["instances"], status["topology"]["instances"])
        return cls(
            EngineId(metadata["namespace"], metadata["name"], metadata["uid"]),
            status["pins"]["family"],
            spec["classRef"]["name"],
            spec["planRef"]["name"],
            status["dataPlane"],
            config["storageClass"],
            members * parse_bytes(config["storage"]),
            starting_members=members - status["topology"]["instances"],
        )


def _retained_reservations(store: ResourceStore) -> Iterator[Reservation]:
    for record in map(DeletedService.parse, store.list_raw(DeletedService.API)):
        if engine := record.engine:
            spec = record.spec
            yield Reservation(
                EngineId(record.namespace, spec.service_ref.name, spec.service_uid),
                spec.family,
                "",
                spec.plan_name,
                spec.data_plane,
                engine.storage_class,
                engine.storage_bytes,
                retained=True,
            )


def list_reservations(store: ResourceStore) -> list[Reservation]:
    placed = map(Reservation.from_service, store.list_raw_services(PlacementState.PLACED))
    # For a moment an engine is both a service and retained.
    return list(
        {entry.engine: entry for entry in (*_retained_reservations(store), *placed)}.values()
    )


def list_brokered_namespaces(store: ResourceStore) -> list[str]:
    """Returns each brokered service's project. They count toward limits, but use no storage."""
    return [key.namespace for key in store.service_keys_in_states(PlacementState.BROKERED)]


def reservation_fingerprint(store: ResourceStore, key: ObjectKey) -> list[object]:
    """Returns a value that changes whenever the reservations under this name do."""
    services = store.caches[ManagedService.API].get_group(key)
    placed = [
        service for service in services if get_placement_state(service) not in UNPLACED_STATES
    ]
    records = store.caches[DeletedService.API].get_group(key)
    return [
        get_path(manifest, path) for manifest in (*placed, *records) for path in _RESERVATION_FIELDS
    ]


def reserved_storage_by_class(plane: str, reservations: Iterable[Reservation]) -> dict[str, int]:
    totals = Counter[str]()
    for entry in reservations:
        if entry.data_plane == plane:
            totals[entry.storage_class] += entry.storage_bytes
    return dict(totals)
