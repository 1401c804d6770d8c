"""Lists the operations that can be requested on a service, and why the others cannot."""

from dataclasses import dataclass

from chandlery.contract.kinds import ManagedService
from chandlery.contract.kinds.blueprint import Blueprint, OperationBlueprint
from chandlery.contract.kinds.common import OperationType
from chandlery.contract.rules.operations import (
    availability_problem,
    needs_approval,
    offered_operations,
    prerequisite_problem,
)
from chandlery.contract.rules.pressure import (
    PressureWarning,
    is_at_connection_limit,
    visible_pressure_warnings,
)
from chandlery.contract.rules.remedies import member_failure, remedies_for

_MAX_HEADER_BUTTONS = 2
_ROLE_FORBIDDEN_MESSAGE = (
    "Your role cannot request operations. Admins, developers and providers can."
)


@dataclass(frozen=True)
class OperationOption:
    operation_blueprint: OperationBlueprint
    needs_approval: bool
    unavailable_reason: str


def list_operation_options(
    service: ManagedService, blueprint: Blueprint | None, may_operate: bool
) -> list[OperationOption]:
    pins = service.status.pins

    def build_option(operation: OperationBlueprint) -> OperationOption:
        problem = availability_problem(operation.type, service)
        problem = problem or prerequisite_problem(operation, service, {})
        reason = (problem.message if problem else "") if may_operate else _ROLE_FORBIDDEN_MESSAGE
        approval = bool(pins and needs_approval(operation.type, pins.plan))
        return OperationOption(operation, approval, reason)

    return [build_option(operation) for operation in (blueprint.operations if blueprint else ())]


def list_unsupported_operations(service: ManagedService, blueprint: Blueprint | None) -> list[str]:
    """Returns the operation types that the plan allows but the family cannot run."""
    allowed = service.status.pins.plan.operations.allowed if service.status.pins else []
    supported = {operation.type for operation in blueprint.operations} if blueprint else set()
    return [type_ for type_ in allowed if type_ not in supported]


def split_header_options(
    service: ManagedService, blueprint: Blueprint | None
) -> tuple[list[OperationOption], list[OperationOption]]:
    """Splits the operations into the header's buttons and the menu beside them."""
    options = list_operation_options(service, blueprint, may_operate=True)
    resume = [o for o in options if o.operation_blueprint.type is OperationType.RESUME]
    others = [option for option in options if option not in resume]
    if service.hibernated:
        return resume, others
    return others[:_MAX_HEADER_BUTTONS], others[_MAX_HEADER_BUTTONS:]


def list_warnings_with_remedies(
    service: ManagedService, blueprint: Blueprint | None
) -> list[tuple[PressureWarning, OperationBlueprint | None]]:
    """Returns the limits that the service nears, each with the operation that raises it, if any."""
    pins = service.status.pins
    operations = offered_operations(pins.plan, blueprint) if pins and blueprint else []
    return [
        (warning, next((op for op in operations if op.type is warning.watched.remedy), None))
        for warning in visible_pressure_warnings(service)
    ]


def list_current_remedies(
    service: ManagedService, blueprint: Blueprint | None
) -> list[OperationBlueprint]:
    """Returns the operations that can bring a member back up, or raise the connection limit."""
    if not ((pins := service.status.pins) and blueprint):
        return []
    by_type = {op.type: op for op in offered_operations(pins.plan, blueprint)}
    if failure := member_failure(service):
        types = remedies_for(failure.reason, pins.plan)
    else:
        types = [OperationType.UPDATE_PARAMETERS] if is_at_connection_limit(service) else []
    return [by_type[type_] for type_ in types if type_ in by_type]
