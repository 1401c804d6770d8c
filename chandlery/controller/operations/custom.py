"""A family's own operations. Its driver does all of the work."""

from typing import Protocol, runtime_checkable

from chandlery.contract.kinds.common import KIND
from chandlery.contract.rules.queue import Standing
from chandlery.controller.operations.turn import Runner, Turn, running, succeeded
from chandlery.controller.planes.interface import DriverError, Engine, Progress, Request


@runtime_checkable
class CustomDriver(Protocol):
    """What a `Driver` has besides, if its blueprint offers any."""

    def run_custom_operation(self, engine: Engine, request: Request) -> Progress:
        """Starts or polls it. `DriverError` if it failed."""

    def roll_back_custom_operation(self, engine: Engine, request: Request) -> None:
        """As much of it as can be."""


class Custom(Runner):
    def step(self, turn: Turn) -> Standing:
        if not isinstance(driver := turn.driver, CustomDriver):
            raise DriverError("The data plane has no operations of this type.")
        progress = driver.run_custom_operation(turn.engine, _request(turn))
        return (succeeded if progress.done else running)(progress.message)

    def roll_back(self, turn: Turn) -> bool:
        if isinstance(driver := turn.driver, CustomDriver):
            driver.roll_back_custom_operation(turn.engine, _request(turn))
        return True


def _request(turn: Turn) -> Request:
    parameters = dict(turn.operation.spec.parameters)
    return Request(turn.operation.uid, parameters.pop(KIND), parameters)
