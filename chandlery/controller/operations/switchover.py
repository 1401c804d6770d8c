"""Runs the operations that move the primary."""

from chandlery.contract.kinds.blueprint import OperationStep
from chandlery.contract.kinds.common import OperationType
from chandlery.contract.kinds.service_status import ServiceCondition
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.preconditions import TARGET_PARAMETER, promotion_candidates
from chandlery.contract.rules.queue import OperationState
from chandlery.controller.operations.base import (
    OperationContext,
    OperationRunner,
    ResultKey,
    failed,
    running,
    succeeded,
)
from chandlery.controller.planes.interface import require


class SwitchoverRunner(OperationRunner):
    """Runs `Switchover`, and `Failover`, which forces it and does not wait for the old primary."""

    def begin(self, run: OperationContext) -> dict[str, str]:
        spec = run.operation.spec
        requested = spec.parameters.get(TARGET_PARAMETER)
        chosen = requested or promotion_candidates(spec.type, run.service)[0].name
        return {
            ResultKey.PREVIOUS_PRIMARY: run.service.status.topology.primary or "",
            ResultKey.NEW_PRIMARY: chosen,
        }

    def step(self, run: OperationContext) -> OperationState:
        status, result = run.service.status, run.operation.status.result
        old = result[ResultKey.PREVIOUS_PRIMARY]
        new = result[ResultKey.NEW_PRIMARY]
        primary = status.topology.primary
        force = run.operation_blueprint.type is OperationType.FAILOVER
        if primary == old:
            message = "This engine's primary cannot be moved on request."
            switchover = require(run.driver.switchover, message)
            switchover.move_primary(run.engine, old, new, force=force)
            return running(f"Promoting {new}.", OperationStep.PROMOTE)
        if primary != new and TARGET_PARAMETER in run.operation.spec.parameters:
            message = f"{primary} took over by itself meanwhile, and is the primary."
            return failed(Reason.PREFLIGHT_FAILED, message)
        result[ResultKey.NEW_PRIMARY] = str(primary)
        needed = ServiceCondition.CONNECTIVITY_READY if force else ServiceCondition.ENGINE_READY
        if status.is_true(needed):
            return succeeded(f"{primary} is the primary, in place of {old}.")
        message = f"{primary} has taken over. Waiting for the others to follow it."
        return running(message, OperationStep.REJOIN)
