"""What engines have booked. It is counted from the objects each time, never kept as a counter."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

from pydantic import TypeAdapter

from adapters.kube.builtin import SECRET
from contract.kinds import ManagedService
from contract.meta import Json
from contract.names import Annotation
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

    @classmethod
    def retained_in(cls, secret: Json) -> "Booking":
        return _AS_JSON.validate_json(secret["metadata"]["annotations"][Annotation.RETAINED_ENGINE])

    def to_text(self) -> str:
        """As a retained engine's Secret keeps it."""
        return _AS_JSON.dump_json(replace(self, retained=True)).decode()


_AS_JSON = TypeAdapter(Booking)


def everything(store: Store) -> list[Booking]:
    placed = (
        Booking.of(each)
        for each in store.raw(ManagedService.API)
        if "pins" in each.get("status", {})
    )
    # For a moment an engine is both a service and retained.
    return list(
        {
            each.engine: each for each in (*map(Booking.retained_in, store.raw(SECRET)), *placed)
        }.values()
    )


def storage_on(plane: str, booked: Iterable[Booking]) -> dict[str, int]:
    totals = Counter[str]()
    for each in booked:
        if each.data_plane == plane:
            totals[each.storage_class] += each.storage_bytes
    return dict(totals)
