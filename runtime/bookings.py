"""What engines have booked. It is counted from the objects each time, never kept as a counter."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from contract.kinds import DeletedService, ManagedService
from contract.meta import Json
from contract.quantities import parse_bytes
from runtime.planes.interface import EngineId
from runtime.store import Store


@dataclass(frozen=True)
class Booking:
    engine: EngineId
    family: str
    class_name: str
    plan_name: str
    data_plane: str
    storage_class: str
    storage_bytes: int
    retained: bool = False

    @classmethod
    def of(cls, service: Json) -> "Booking":
        """From a placed service's plain JSON: there may be thousands to count."""
        metadata, spec, status = service["metadata"], service["spec"], service["status"]
        shape = status["effectiveConfiguration"]
        # While it shrinks, the members that are leaving still hold their storage.
        members = max(shape["instances"], status["topology"]["instances"])
        return cls(
            EngineId(metadata["namespace"], metadata["name"], metadata["uid"]),
            status["pins"]["family"],
            spec["classRef"]["name"],
            spec["planRef"]["name"],
            status["dataPlane"],
            shape["storageClass"],
            members * parse_bytes(shape["storage"]),
        )


def _retained(store: Store) -> Iterator[Booking]:
    for left in map(DeletedService.parse, store.raw(DeletedService.API)):
        if engine := left.engine:
            spec = left.spec
            yield Booking(
                EngineId(left.namespace, spec.service_ref.name, spec.service_uid),
                spec.family,
                "",
                spec.plan_name,
                spec.data_plane,
                engine.storage_class,
                engine.storage_bytes,
                retained=True,
            )


def everything(store: Store) -> list[Booking]:
    placed = (
        Booking.of(each)
        for each in store.raw(ManagedService.API)
        if "pins" in each.get("status", {})
    )
    # For a moment an engine is both a service and retained.
    return list({each.engine: each for each in (*_retained(store), *placed)}.values())


def brokered(store: Store) -> list[str]:
    """The project of each service that a broker runs. They count, but book nothing."""
    services = store.raw(ManagedService.API)
    return [
        each["metadata"]["namespace"] for each in services if "brokered" in each.get("status", {})
    ]


def storage_on(plane: str, booked: Iterable[Booking]) -> dict[str, int]:
    totals = Counter[str]()
    for each in booked:
        if each.data_plane == plane:
            totals[each.storage_class] += each.storage_bytes
    return dict(totals)
