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
    """`Switchover`, and by force `Failover`, which does not wait for the old primary to return."""

    def begin(self, turn: OperationContext) -> dict[str, str]:
        spec = turn.operation.spec
        chosen = (
            spec.parameters.get(TARGET_PARAMETER)
            or promotion_candidates(spec.type, turn.service)[0].name
        )
        return {
            ResultKey.PREVIOUS_PRIMARY: turn.service.status.topology.primary or "",
            ResultKey.NEW_PRIMARY: chosen,
        }

    def step(self, turn: OperationContext) -> OperationState:
        status, result = turn.service.status, turn.operation.status.result
        old, new, now = (
            result[ResultKey.PREVIOUS_PRIMARY],
            result[ResultKey.NEW_PRIMARY],
            status.topology.primary,
        )
        by_force = turn.operation_blueprint.type is OperationType.FAILOVER
        if now == old:
            refusal = "This engine's primary cannot be moved on request."
            switchover = require(turn.driver.switchover, refusal)
            switchover.move_primary(turn.engine, old, new, force=by_force)
            return running(f"Promoting {new}.", OperationStep.PROMOTE)
        if now != new and TARGET_PARAMETER in turn.operation.spec.parameters:
            return failed(
                Reason.PREFLIGHT_FAILED, f"{now} took over by itself meanwhile, and is the primary."
            )
        result[ResultKey.NEW_PRIMARY] = str(now)
        if status.is_true(
            ServiceCondition.CONNECTIVITY_READY if by_force else ServiceCondition.ENGINE_READY
        ):
            return succeeded(f"{now} is the primary, in place of {old}.")
        return running(
            f"{now} has taken over. Waiting for the others to follow it.", OperationStep.REJOIN
        )
