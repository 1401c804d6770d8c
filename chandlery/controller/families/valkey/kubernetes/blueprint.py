"""Where Valkey on Kubernetes differs from the local plane's."""

from chandlery.contract.kinds.blueprint import EndpointBlueprint, Impact
from chandlery.contract.kinds.common import OperationType, Risk
from chandlery.controller.families.shared import operations
from chandlery.controller.families.shared.schemas import without_expose
from chandlery.controller.families.valkey import blueprint as local

_RESTART_INTERRUPTION = (
    "Members restart in turn, and connections drop. A single member is down while it loads data;"
    " with three members, the primary hands over first."
)
_ROLLING_RESTART_IMPACT = Impact(risk=Risk.MEDIUM, interruption=_RESTART_INTERRUPTION)
_DOWNSIZE_IMPACT = Impact(
    risk=Risk.HIGH,
    interruption=(
        f"{_RESTART_INTERRUPTION} A member cannot start if its data exceeds its new memory."
    ),
    data_loss="With an eviction policy, keys that no longer fit are evicted.",
)
_RESIZE = operations.resize(_ROLLING_RESTART_IMPACT).model_copy(
    update={"impact_of_less": _DOWNSIZE_IMPACT}
)

BLUEPRINT = without_expose(local.BLUEPRINT).model_copy(
    update={
        "endpoints": [
            local.CACHE_ENDPOINT,
            EndpointBlueprint(name=local.REPLICAS, description="The replicas that are in sync."),
        ],
        "operations": [
            *(
                _RESIZE if operation.type is OperationType.RESIZE else operation
                for operation in local.BLUEPRINT.operations
            ),
            operations.minor_upgrade(
                "Moves to a newer release of the same major version.", _ROLLING_RESTART_IMPACT
            ),
        ],
    }
)
