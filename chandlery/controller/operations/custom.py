"""A family's own operations. Its driver does all of the work."""

from typing import Protocol, runtime_checkable

from chandlery.contract.kinds.common import KIND_PARAMETER
from chandlery.contract.rules.queue import OperationState
from chandlery.controller.operations.base import (
    OperationContext,
    OperationRunner,
    running,
    succeeded,
)
from chandlery.controller.planes.interface import (
    CustomOperationProgress,
    CustomOperationRequest,
    DriverError,
    Engine,
)


@runtime_checkable
class CustomOperationDriver(Protocol):
    """What a `Driver` has besides, if its blueprint offers any."""

    def run_custom_operation(
        self, engine: Engine, request: CustomOperationRequest
    ) -> CustomOperationProgress:
        """Starts or polls it. `DriverError` if it failed."""

    def roll_back_custom_operation(self, engine: Engine, request: CustomOperationRequest) -> None:
        """As much of it as can be."""


class CustomOperationRunner(OperationRunner):
    def step(self, turn: OperationContext) -> OperationState:
        if not isinstance(driver := turn.driver, CustomOperationDriver):
            raise DriverError("The data plane has no operations of this type.")
        progress = driver.run_custom_operation(turn.engine, _build_request(turn))
        return (succeeded if progress.done else running)(progress.message)

    def roll_back(self, turn: OperationContext) -> bool:
        if isinstance(driver := turn.driver, CustomOperationDriver):
            driver.roll_back_custom_operation(turn.engine, _build_request(turn))
        return True


def _build_request(turn: OperationContext) -> CustomOperationRequest:
    parameters = dict(turn.operation.spec.parameters)
    return CustomOperationRequest(turn.operation.uid, parameters.pop(KIND_PARAMETER), parameters)
