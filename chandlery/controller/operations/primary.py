from chandlery.contract.kinds.common import OperationType
from chandlery.contract.kinds.service_status import ServiceCondition
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.preconditions import TARGET, successors
from chandlery.contract.rules.queue import Standing
from chandlery.controller.operations.steps import Step
from chandlery.controller.operations.turn import Runner, Turn, failed, running, succeeded

_OLD, _NEW = "previousPrimary", "newPrimary"


class MovePrimary(Runner):
    """`Switchover`, and by force `Failover`, which does not wait for the old primary to return."""

    def begin(self, turn: Turn) -> dict[str, str]:
        spec = turn.operation.spec
        chosen = spec.parameters.get(TARGET) or successors(spec.type, turn.service)[0].name
        return {_OLD: turn.service.status.topology.primary or "", _NEW: chosen}

    def step(self, turn: Turn) -> Standing:
        status, result = turn.service.status, turn.operation.status.result
        old, new, now = result[_OLD], result[_NEW], status.topology.primary
        by_force = turn.operation_blueprint.type is OperationType.FAILOVER
        if now == old:
            turn.driver.move_primary(turn.engine, old, new, force=by_force)
            return running(f"Promoting {new}.", Step.PROMOTE)
        if now != new and TARGET in turn.operation.spec.parameters:
            return failed(
                Reason.PREFLIGHT_FAILED, f"{now} took over by itself meanwhile, and is the primary."
            )
        result[_NEW] = str(now)
        if status.is_true(
            ServiceCondition.CONNECTIVITY_READY if by_force else ServiceCondition.ENGINE_READY
        ):
            return succeeded(f"{now} is the primary, in place of {old}.")
        return running(f"{now} has taken over. Waiting for the others to follow it.", Step.REJOIN)
