"""Runs a family's custom operations, which its driver implements."""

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
    def step(self, run: OperationContext) -> OperationState:
        custom = require(
            run.driver.custom_operations, "The data plane has no operations of this type."
        )
        progress = custom.run(run.engine, _build_request(run))
        return (succeeded if progress.done else running)(progress.message)

    def roll_back(self, run: OperationContext) -> bool:
        if custom := run.driver.custom_operations:
            custom.roll_back(run.engine, _build_request(run))
        return True


def _build_request(run: OperationContext) -> CustomOperationRequest:
    parameters = dict(run.operation.spec.parameters)
    return CustomOperationRequest(run.operation.uid, parameters.pop(KIND_PARAMETER), parameters)
