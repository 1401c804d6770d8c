"""How far a service has come, read from its plain JSON: there may be thousands to sort."""

from enum import Enum, auto

from chandlery.contract.kinds.service_status import ServiceCondition
from chandlery.contract.meta import Json
from chandlery.contract.rules.placement import ROOM_REASONS


class Progress(Enum):
    NEW = auto()
    REFUSED = auto()
    """For a cause in its spec or in the catalog, such as a paused plane."""
    NO_CAPACITY = auto()
    """Refused for what others have booked."""
    PLACED = auto()
    BROKERED = auto()


UNPLACED = (Progress.NEW, Progress.REFUSED, Progress.NO_CAPACITY)


def progress_of(service: Json) -> Progress:
    status = service.get("status", {})
    if "pins" in status:
        return Progress.PLACED
    if "brokered" in status:
        return Progress.BROKERED
    for condition in status.get("conditions", ()):
        if condition["type"] == ServiceCondition.READY:
            short = condition["reason"] in ROOM_REASONS
            return Progress.NO_CAPACITY if short else Progress.REFUSED
    return Progress.NEW
