"""Reads a service's placement state from unparsed JSON, since there may be thousands."""

from enum import Enum, auto

from chandlery.contract.kinds.service_status import ServiceCondition
from chandlery.contract.meta import Json
from chandlery.contract.rules.placement import CAPACITY_REASONS


class PlacementState(Enum):
    NEW = auto()
    REFUSED = auto()
    """Refused because of its spec or the catalog, such as a paused plane."""
    NO_CAPACITY = auto()
    """Refused because other services have reserved the capacity."""
    PLACED = auto()
    BROKERED = auto()


UNPLACED_STATES = (PlacementState.NEW, PlacementState.REFUSED, PlacementState.NO_CAPACITY)


def get_placement_state(service: Json) -> PlacementState:
    status = service.get("status", {})
    if "pins" in status:
        return PlacementState.PLACED
    if "brokered" in status:
        return PlacementState.BROKERED
    for condition in status.get("conditions", ()):
        if condition["type"] == ServiceCondition.READY:
            no_capacity = condition["reason"] in CAPACITY_REASONS
            return PlacementState.NO_CAPACITY if no_capacity else PlacementState.REFUSED
    return PlacementState.NEW
