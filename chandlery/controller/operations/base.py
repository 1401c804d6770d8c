"""Defines the base class of operation runners, and the context that they receive."""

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
        blueprint = self.driver.blueprint.operation(self.operation.spec.key)
        assert blueprint is not None
        return blueprint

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
        """Sets the effective configuration, which the service's reconciler then applies.

        Operations never rewrite a spec.
        """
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
        condition = status.condition(ServiceCondition.RECONCILED)
        current = status.accepted_revision == self.configuration.revision
        if condition and condition.status == "True" and current:
            return condition.message
        return "Starting."


class OperationRunner:
    """Runs one type of operation in idempotent steps. It succeeds once the effect is observed."""

    def begin(self, run: OperationContext) -> dict[str, str]:
        """Returns the values to save in `status.result` before the first step."""
        return {}

    def step(self, run: OperationContext) -> OperationState:
        raise NotImplementedError

    def roll_back(self, run: OperationContext) -> bool:
        """Undoes an operation that failed or timed out. Returns False while there is more to do."""
        return True


def running(message: str, step: str = "") -> OperationState:
    return OperationState(Phase.RUNNING, Reason.RUNNING, message, step)


def succeeded(message: str) -> OperationState:
    return OperationState(Phase.SUCCEEDED, Reason.COMPLETED, message)


def failed(reason: Reason, message: str) -> OperationState:
    return OperationState(Phase.FAILED, reason, message)
