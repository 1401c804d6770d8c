"""A family's own operations. Its driver does all of the work."""

from chandlery.contract.kinds.common import KIND_PARAMETER
from chandlery.contract.rules.queue import OperationState
from chandlery.controller.operations.base import (
    OperationContext,
    OperationRunner,
    running,
    succeeded,
)
from chandlery.controller.planes.interface import CustomOperationRequest, require


class CustomOperationRunner(OperationRunner):
    def step(self, turn: OperationContext) -> OperationState:
        custom = require(
            turn.driver.custom_operations, "The data plane has no operations of this type."
        )
        progress = custom.run(turn.engine, _build_request(turn))
        return (succeeded if progress.done else running)(progress.message)

    def roll_back(self, turn: OperationContext) -> bool:
        if custom := turn.driver.custom_operations:
            custom.roll_back(turn.engine, _build_request(turn))
        return True


def _build_request(turn: OperationContext) -> CustomOperationRequest:
    parameters = dict(turn.operation.spec.parameters)
    return CustomOperationRequest(turn.operation.uid, parameters.pop(KIND_PARAMETER), parameters)
