"""What someone can request of a service, and for the rest, why not."""

from dataclasses import dataclass

from chandlery.contract.kinds import ManagedService
from chandlery.contract.kinds.blueprint import Blueprint, OperationBlueprint
from chandlery.contract.kinds.common import OperationType
from chandlery.contract.rules.operations import (
    availability_problem,
    needs_approval,
    offered_operations,
    unmet_need,
)
from chandlery.contract.rules.pressure import Pressure, is_at_connection_limit, warnings_of
from chandlery.contract.rules.remedies import failure_of, remedies_for

_BUTTONS = 2
_NOT_THEIR_ROLE = "Your role cannot request operations. Admins, developers and providers can."


@dataclass(frozen=True)
class Control:
    operation_blueprint: OperationBlueprint
    needs_approval: bool
    unavailable_reason: str


def controls(
    service: ManagedService, blueprint: Blueprint | None, may_operate: bool
) -> list[Control]:
    pins = service.status.pins

    def control(offered: OperationBlueprint) -> Control:
        problem = availability_problem(offered.type, service) or unmet_need(offered, service, {})
        why_not = (problem.message if problem else "") if may_operate else _NOT_THEIR_ROLE
        return Control(offered, bool(pins and needs_approval(offered.type, pins.plan)), why_not)

    return [control(each) for each in (blueprint.operations if blueprint else ())]


def beyond_the_class(service: ManagedService, blueprint: Blueprint | None) -> list[str]:
    """What the plan allows, but the family cannot carry out."""
    allowed = service.status.pins.plan.operations.allowed if service.status.pins else []
    carried_out = {each.type for each in blueprint.operations} if blueprint else set()
    return [each for each in allowed if each not in carried_out]


def in_header(
    service: ManagedService, blueprint: Blueprint | None
) -> tuple[list[Control], list[Control]]:
    """Those that get a button, and those in the menu beside them."""
    every = controls(service, blueprint, may_operate=True)
    waking = [each for each in every if each.operation_blueprint.type is OperationType.RESUME]
    others = [each for each in every if each not in waking]
    return (waking, others) if service.hibernated else (others[:_BUTTONS], others[_BUTTONS:])


def with_remedies(
    service: ManagedService, blueprint: Blueprint | None
) -> list[tuple[Pressure, OperationBlueprint | None]]:
    """The limits that it is nearing, each with the operation that raises it, if it has one."""
    pins = service.status.pins
    offered = offered_operations(pins.plan, blueprint) if pins and blueprint else []
    return [
        (each, next((one for one in offered if one.type is each.watched.remedy), None))
        for each in warnings_of(service)
    ]


def remedies_now(service: ManagedService, blueprint: Blueprint | None) -> list[OperationBlueprint]:
    """The operations that can bring back a member that is down, or raise the connection limit."""
    if not ((pins := service.status.pins) and blueprint):
        return []
    offered = {each.type: each for each in offered_operations(pins.plan, blueprint)}
    if failure := failure_of(service):
        types = remedies_for(failure.reason, pins.plan)
    else:
        types = [OperationType.UPDATE_PARAMETERS] if is_at_connection_limit(service) else []
    return [offered[each] for each in types if each in offered]
