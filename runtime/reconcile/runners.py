"""How each type of operation is carried out. `Succeeded` means that the effect was observed."""

from typing import Protocol

from contract.kinds import ManagedService, ServiceBackup, ServiceOperation
from contract.kinds.backup import BackupOrigin
from contract.kinds.common import OperationType
from contract.kinds.operation import OperationPhase as Phase
from contract.kinds.service_status import Provenance, ServiceCondition
from contract.names import derived_name
from contract.quantities import show_bytes, show_members
from contract.reasons import Reason
from contract.rules.bounds import INSTANCES
from contract.rules.preview import previous_key
from contract.rules.queue import Standing
from runtime.cache import Key
from runtime.context import Context
from runtime.reconcile import backup

PREVIOUS_INSTANCES = previous_key("instances")


class Runner(Protocol):
    def begin(self, operation: ServiceOperation, service: ManagedService) -> dict[str, str]:
        """What to remember in `status.result` before anything is done."""

    def step(
        self, context: Context, operation: ServiceOperation, service: ManagedService
    ) -> Standing: ...

    def give_up(
        self, context: Context, operation: ServiceOperation, service: ManagedService
    ) -> None:
        """Its deadline has passed."""


def _running(message: str) -> Standing:
    return Standing(Phase.RUNNING, Reason.RUNNING, message)


class Backup:
    def begin(self, operation: ServiceOperation, service: ManagedService) -> dict[str, str]:
        stem = f"{service.name}-{operation.status.started_at:%Y%m%d-%H%M}"
        return {"backupName": derived_name(stem, operation.uid)}

    def step(
        self, context: Context, operation: ServiceOperation, service: ManagedService
    ) -> Standing:
        name = operation.status.result["backupName"]
        records = context.store.under(ServiceBackup, Key(service.namespace, service.name))
        record = next((each for each in records if each.name == name), None)
        if record is None:
            backup.request(context, service, name, BackupOrigin.MANUAL)
        if record is None or not record.finished:
            return _running("Copying the data and verifying the copy.")
        state = record.status.backup
        if state.size_bytes is None:
            return Standing(
                Phase.FAILED, Reason.BACKUP_FAILED, f"The backup failed: {state.message}"
            )
        message = f"Backed up and verified {show_bytes(state.size_bytes)}."
        return Standing(Phase.SUCCEEDED, Reason.COMPLETED, message)

    def give_up(
        self, context: Context, operation: ServiceOperation, service: ManagedService
    ) -> None:
        """The backup's record has the same deadline, and cleans up after itself."""


class Scale:
    def begin(self, operation: ServiceOperation, service: ManagedService) -> dict[str, str]:
        return {PREVIOUS_INSTANCES: str(service.status.topology.instances)}

    def step(
        self, context: Context, operation: ServiceOperation, service: ManagedService
    ) -> Standing:
        status, wanted = service.status, int(operation.spec.parameters["instances"])
        self._aim_for(context, service, wanted)
        members = status.topology.members
        if status.topology.instances == len(members) == wanted and all(
            each.ready for each in members
        ):
            return Standing(
                Phase.SUCCEEDED, Reason.COMPLETED, f"Running with {show_members(wanted)}."
            )
        progress = status.condition(ServiceCondition.RECONCILED)
        under_way = progress and status.applied_revision != status.accepted_revision
        return _running(progress.message if progress and under_way else "Starting.")

    def give_up(
        self, context: Context, operation: ServiceOperation, service: ManagedService
    ) -> None:
        self._aim_for(context, service, int(operation.status.result[PREVIOUS_INSTANCES]))

    def _aim_for(self, context: Context, service: ManagedService, instances: int) -> None:
        """The service's own reconciler does the rest. Operations never rewrite a spec."""
        assert service.status.effective_configuration is not None
        assert service.status.resolved_spec is not None
        service.status.effective_configuration.instances = instances
        service.status.resolved_spec.provenance[INSTANCES.field] = Provenance.OPERATION
        if context.store.save_status(service, service.status):
            context.changed(service.API, Key(service.namespace, service.name))


RUNNERS: dict[OperationType, Runner] = {
    OperationType.BACKUP: Backup(),
    OperationType.SCALE: Scale(),
}
