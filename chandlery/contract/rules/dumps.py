"""Decides whether a service's data can be downloaded. The console and the controller both ask."""

from collections.abc import Iterable

from chandlery.contract.errors import Problem
from chandlery.contract.kinds import ManagedService, ServiceOperation
from chandlery.contract.kinds.common import OperationType
from chandlery.contract.kinds.operation import OperationPhase
from chandlery.contract.kinds.service_status import ServiceCondition, ServicePhase
from chandlery.contract.reasons import Reason

_DATA_REPLACEMENTS = {
    OperationType.RESTORE_IN_PLACE: "restored",
    OperationType.MAJOR_UPGRADE: "upgraded",
}
# A degraded service still serves, and its tenant may want a copy more than ever.
_SERVING_PHASES = (ServicePhase.READY, ServicePhase.DEGRADED)


def dump_problem(
    service: ManagedService, operations: Iterable[ServiceOperation] = ()
) -> Problem | None:
    """Returns why the service's data cannot be downloaded just now, if it cannot."""
    name = service.name
    if service.brokered:
        message = f"A broker runs {name}, so Chandlery cannot download its data."
        return Problem(Reason.DOWNLOAD_NOT_SUPPORTED, message)
    if service.retained:
        message = f"{name} is a retained engine. Copy its data with the engine's own tools."
        return Problem(Reason.DOWNLOAD_NOT_SUPPORTED, message)
    if service.terminating:
        return Problem(Reason.SERVICE_DELETING, f"{name} is being deleted.")
    if service.hibernated:
        message = f"{name} is hibernated. Resume it to download its data."
        return Problem(Reason.CLUSTER_HIBERNATED, message)
    for operation in operations:
        verb = _DATA_REPLACEMENTS.get(operation.spec.type)
        if verb and operation.status.phase is OperationPhase.RUNNING:
            message = f"{name} is being {verb}. Download its data when that has finished."
            return Problem(Reason.OPERATION_CONFLICT, message)
    status = service.status
    serving = status.phase in _SERVING_PHASES or status.is_true(ServiceCondition.ENGINE_READY)
    if not (service.provisioned and serving):
        return Problem(Reason.CLUSTER_NOT_HEALTHY, f"{name} is not ready. {service.status_message}")
    if status.dump_format is None:
        message = (
            f"The data plane of {name} offers no downloads."
            " Copy its data with the engine's own tools."
        )
        return Problem(Reason.DOWNLOAD_NOT_SUPPORTED, message)
    return None
