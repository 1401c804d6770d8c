"""What someone can request of a service, and for the rest, why not."""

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

    def control(offered: OperationBlueprint) -> OperationOption:
        problem = availability_problem(offered.type, service) or prerequisite_problem(
            offered, service, {}
        )
        why_not = (problem.message if problem else "") if may_operate else _ROLE_FORBIDDEN_MESSAGE
        return OperationOption(
            offered, bool(pins and needs_approval(offered.type, pins.plan)), why_not
        )

    return [control(each) for each in (blueprint.operations if blueprint else ())]


def list_unsupported_operations(service: ManagedService, blueprint: Blueprint | None) -> list[str]:
    """What the plan allows, but the family cannot carry out."""
    allowed = service.status.pins.plan.operations.allowed if service.status.pins else []
    carried_out = {each.type for each in blueprint.operations} if blueprint else set()
    return [each for each in allowed if each not in carried_out]


def split_header_options(
    service: ManagedService, blueprint: Blueprint | None
) -> tuple[list[OperationOption], list[OperationOption]]:
    """Those that get a button, and those in the menu beside them."""
    every = list_operation_options(service, blueprint, may_operate=True)
    waking = [each for each in every if each.operation_blueprint.type is OperationType.RESUME]
    others = [each for each in every if each not in waking]
    return (
        (waking, others)
        if service.hibernated
        else (others[:_MAX_HEADER_BUTTONS], others[_MAX_HEADER_BUTTONS:])
    )


def list_warnings_with_remedies(
    service: ManagedService, blueprint: Blueprint | None
) -> list[tuple[PressureWarning, OperationBlueprint | None]]:
    """The limits that it is nearing, each with the operation that raises it, if it has one."""
    pins = service.status.pins
    offered = offered_operations(pins.plan, blueprint) if pins and blueprint else []
    return [
        (each, next((one for one in offered if one.type is each.watched.remedy), None))
        for each in visible_pressure_warnings(service)
    ]


def list_current_remedies(
    service: ManagedService, blueprint: Blueprint | None
) -> list[OperationBlueprint]:
    """The operations that can bring back a member that is down, or raise the connection limit."""
    if not ((pins := service.status.pins) and blueprint):
        return []
    offered = {each.type: each for each in offered_operations(pins.plan, blueprint)}
    if failure := member_failure(service):
        types = remedies_for(failure.reason, pins.plan)
    else:
        types = [OperationType.UPDATE_PARAMETERS] if is_at_connection_limit(service) else []
    return [offered[each] for each in types if each in offered]
