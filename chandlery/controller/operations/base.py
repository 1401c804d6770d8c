"""What a runner is, and what it works with."""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

from chandlery.contract.kinds import ManagedService, ServiceOperation
from chandlery.contract.kinds.blueprint import OperationBlueprint
from chandlery.contract.kinds.operation import OperationPhase as Phase
from chandlery.contract.kinds.service_status import EffectiveConfiguration, ServiceCondition
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.queue import OperationState
from chandlery.controller.cache import ObjectKey
from chandlery.controller.context import ControllerContext
from chandlery.controller.engine_secret import load_engine
from chandlery.controller.planes.interface import Driver, Engine


class ResultKey(StrEnum):
    """The keys that runners write in an operation's `status.result`."""

    BACKUP_NAME = "backupName"
    RESTORED_BACKUP = "restoredBackup"
    RESTORED_TO = "restoredTo"
    TARGET_NAME = "targetName"
    TARGET_UID = "targetUID"
    TARGET_DELETION_POLICY = "targetDeletionPolicy"
    PREVIOUS_PRIMARY = "previousPrimary"
    NEW_PRIMARY = "newPrimary"
    UNLOGGED_TABLES = "unloggedTables"


@dataclass(frozen=True)
class OperationContext:
    controller: ControllerContext
    operation: ServiceOperation
    service: ManagedService

    @property
    def key(self) -> ObjectKey:
        return ObjectKey.for_object(self.service)

    @property
    def driver(self) -> Driver:
        return self.controller.driver_for(self.service)

    @property
    def operation_blueprint(self) -> OperationBlueprint:
        offered = self.driver.blueprint.operation(self.operation.spec.key)
        assert offered is not None
        return offered

    @property
    def configuration(self) -> EffectiveConfiguration:
        assert self.service.status.effective_configuration is not None
        return self.service.status.effective_configuration

    @cached_property
    def engine(self) -> Engine:
        return load_engine(self.controller, self.service)

    def engine_with(self, configuration: EffectiveConfiguration) -> Engine:
        return replace(self.engine, configuration=configuration)

    def set_configuration(self, configuration: EffectiveConfiguration) -> None:
        """The service's own reconciler does the rest. Operations never rewrite a spec."""
        self.service.status.effective_configuration = configuration
        if self.controller.store.save_status(self.service, self.service.status):
            self.controller.notify_changed(self.service.API, self.key)

    @property
    def is_applied(self) -> bool:
        """Whether the engine was seen to match this configuration, and not just an earlier one."""
        return self.service.status.applied_revision == self.configuration.revision

    @property
    def progress_message(self) -> str:
        status = self.service.status
        told = status.condition(ServiceCondition.RECONCILED)
        current = status.accepted_revision == self.configuration.revision
        return told.message if told and told.status == "True" and current else "Starting."


class OperationRunner:
    """`Succeeded` means that the effect was observed. Any step may be repeated without harm."""

    def begin(self, turn: OperationContext) -> dict[str, str]:
        """What to remember in `status.result` before anything is done."""
        return {}

    def step(self, turn: OperationContext) -> OperationState:
        raise NotImplementedError

    def roll_back(self, turn: OperationContext) -> bool:
        """It has failed, or its deadline has passed. False while there is still more to undo."""
        return True


def running(message: str, step: str = "") -> OperationState:
    return OperationState(Phase.RUNNING, Reason.RUNNING, message, step)


def succeeded(message: str) -> OperationState:
    return OperationState(Phase.SUCCEEDED, Reason.COMPLETED, message)


def failed(reason: Reason, message: str) -> OperationState:
    return OperationState(Phase.FAILED, reason, message)
