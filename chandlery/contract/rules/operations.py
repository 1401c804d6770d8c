"""Whether a plan, a class and a data plane allow an operation."""

import math
import re
from collections.abc import Iterator, Mapping

from chandlery.contract.errors import Problem
from chandlery.contract.kinds import ManagedService, ServiceDataPlane
from chandlery.contract.kinds.blueprint import Blueprint, OperationBlueprint
from chandlery.contract.kinds.common import KIND_PARAMETER, Capability, OperationType
from chandlery.contract.kinds.operation import OperationSpec
from chandlery.contract.kinds.plan import PlanSpec
from chandlery.contract.kinds.service_status import Configuration
from chandlery.contract.meta import Json, get_path
from chandlery.contract.names import EXISTING_ROLE_PREFIX
from chandlery.contract.quantities import format_members, parse_bytes
from chandlery.contract.reasons import Reason
from chandlery.contract.rules import preconditions
from chandlery.contract.rules.memory_limits import configuration_after_request, memory_problems
from chandlery.contract.rules.parameters import schema_problems
from chandlery.contract.rules.planes import capacity_problems

NO_WINDOW_PROBLEM = Problem(
    Reason.PLAN_NOT_ENTITLED, "The service has no maintenance window to wait for."
)
BROKERED_PROBLEM = Problem(
    Reason.OPERATION_NOT_SUPPORTED,
    "A broker runs this service. It takes bindings and edits, but no operations, further logins"
    " or rotation policies.",
)
FROZEN_PROBLEM = Problem(Reason.SERVICE_FROZEN, "The service is frozen until a provider clears it.")
_TITLES = {
    OperationType.RESTORE_TO_NEW: "Restore to a new service",
    OperationType.RESTORE_IN_PLACE: "Restore in place",
    OperationType.EXPAND_STORAGE: "Expand storage",
    OperationType.ROTATE_CREDENTIALS: "Rotate credentials",
    OperationType.UPDATE_PARAMETERS: "Change engine settings",
    OperationType.MINOR_UPGRADE: "Minor upgrade",
    OperationType.MAJOR_UPGRADE: "Major upgrade",
}


def entitlement_problem(type_: OperationType, plan: PlanSpec) -> Problem | None:
    reallocates = type_ in (OperationType.RESIZE, OperationType.RESTORE_IN_PLACE)
    if type_ in plan.operations.allowed and (plan.capacity.allocation_protocol or not reallocates):
        return None
    return Problem(Reason.PLAN_NOT_ENTITLED, f"The service's plan does not allow {type_}.")


def needs_approval(type_: OperationType, plan: PlanSpec) -> bool:
    return type_ not in plan.operations.auto_approve


def offered_operations(plan: PlanSpec, blueprint: Blueprint) -> list[OperationBlueprint]:
    """Those that the family carries out, and that some request on this plan could pass."""
    return [
        each
        for each in blueprint.operations
        if not (
            entitlement_problem(each.type, plan)
            or preconditions.plan_support_problem(each.type, plan)
        )
    ]


def _limit_problem(spec: OperationSpec, plan: PlanSpec) -> Problem | None:
    """What the plan bars, whether or not the family could do it."""
    image, role = spec.parameters.get("imageName"), str(spec.parameters.get("role"))
    upgrading = spec.type in (OperationType.MINOR_UPGRADE, OperationType.MAJOR_UPGRADE)
    if upgrading and image is not None and image not in plan.allowed_images:
        message = f"The plan allows {', '.join(plan.allowed_images) or 'no image'}."
        return Problem(Reason.IMAGE_NOT_ALLOWED, message, "parameters.imageName")
    if role.startswith(EXISTING_ROLE_PREFIX) and not plan.credentials.allow_existing_users:
        return Problem(
            Reason.PLAN_NOT_ENTITLED, "The plan does not manage existing users.", "parameters.role"
        )
    return None


def plane_problems(
    spec: OperationSpec,
    plan: PlanSpec,
    current: Configuration,
    plane: ServiceDataPlane,
    booked: Mapping[str, int],
) -> Iterator[Problem]:
    """What the service's data plane has no means, or no room, for."""
    expands, scales = (
        spec.type is each for each in (OperationType.EXPAND_STORAGE, OperationType.SCALE)
    )
    resizes = plan.capacity.storage_allocation_mode == "Volume"
    if expands and resizes and Capability.VOLUME_EXPANSION not in plane.status.capabilities:
        yield Problem(Reason.STORAGE_NOT_EXPANDABLE, "The data plane cannot resize volumes.")
    if not ((expands or scales) and current.storage_class):
        return
    key, members, each = (
        "size" if expands else "instances",
        current.instances,
        parse_bytes(current.storage),
    )
    try:
        given = spec.parameters[key]
        after = members * parse_bytes(given) if expands else int(given) * each
    except (KeyError, TypeError, ValueError):  # `request_problems` tells of those.
        return
    yield from capacity_problems(
        plane, current.storage_class, after - members * each, booked, f"parameters.{key}"
    )


def request_problems(
    spec: OperationSpec, service: ManagedService, blueprint: Blueprint
) -> Iterator[Problem]:
    """What is wrong with the request itself, however healthy the service."""
    assert service.status.pins is not None
    plan, offered = service.status.pins.plan, blueprint.operation(spec.key)
    kinds = [each.kind for each in blueprint.operations if each.type is spec.type and each.kind]
    if spec.restore:
        yield Problem(Reason.INVALID_PARAMETERS, "Only RestoreToNew takes this.", "restore")
    elif barred := _limit_problem(spec, plan):
        yield barred
    elif offered is None and kinds:
        message = f"Choose one of {', '.join(kinds)}."
        yield Problem(Reason.INVALID_PARAMETERS, message, f"parameters.{KIND_PARAMETER}")
    elif offered is None:
        message = f"{blueprint.title} cannot carry out {spec.type} on this data plane."
        yield Problem(Reason.OPERATION_NOT_SUPPORTED, message)
    else:
        ruled_out = preconditions.plan_support_problem(
            spec.type, plan
        ) or preconditions.configuration_problem(spec.type, service)
        yield from (
            list(schema_problems(offered.parameters, spec.parameters, Reason.INVALID_PARAMETERS))
            or list(preconditions.parameter_problems(spec.type, spec.parameters, service))
            or list(_memory_problems(spec, service, blueprint))
            or filter(None, [ruled_out or prerequisite_problem(offered, service, spec.parameters)])
        )


def _memory_problems(
    spec: OperationSpec, service: ManagedService, blueprint: Blueprint
) -> Iterator[Problem]:
    if current := service.status.effective_configuration:
        after = configuration_after_request(current, spec.type, spec.parameters)
        yield from memory_problems(current, after, blueprint)


def prerequisite_problem(
    offered: OperationBlueprint, service: ManagedService, parameters: Json
) -> Problem | None:
    """What must be turned on first. `parameters` have passed the blueprint's schema."""
    if (current := service.status.effective_configuration) is None:
        return None
    fewer = offered.needs_for_fewer and parameters.get("instances", math.inf) < current.instances
    needs = (offered.needs_for_fewer if fewer else offered.needs) or []
    if off := [f"parameters.{path}" for path in needs if not get_path(current.parameters, path)]:
        message = f"Turn on {' and '.join(off)} in the service's settings first."
        return Problem(Reason.PREFLIGHT_FAILED, message)
    return None


def availability_problem(type_: OperationType, service: ManagedService) -> Problem | None:
    """Why no request of this type could run now, whatever its parameters."""
    if service.brokered:
        return BROKERED_PROBLEM
    if service.deleting:
        return Problem(Reason.SERVICE_DELETING, "The service is being deleted.")
    if service.frozen:
        return FROZEN_PROBLEM
    if service.status.pins is None or not service.provisioned:
        return Problem(Reason.PENDING_COMMIT, "The service has not started yet.")
    plan = service.status.pins.plan
    restores = type_ in (OperationType.RESTORE_TO_NEW, OperationType.RESTORE_IN_PLACE)
    if restores and service.status.last_backup is None:
        return Problem(Reason.RESTORE_SOURCE_INVALID, "It has no backup yet.")
    if type_ is OperationType.RESTORE_TO_NEW:  # The plan of the new service decides.
        return None
    return (
        entitlement_problem(type_, plan)
        or preconditions.plan_support_problem(type_, plan)
        or preconditions.configuration_problem(type_, service)
        or preconditions.state_problem(type_, service, {})
    )


def operation_title(spec: OperationSpec) -> str:
    instances, kind = spec.parameters.get("instances"), str(spec.parameters.get(KIND_PARAMETER, ""))
    if spec.type is OperationType.CUSTOM and re.fullmatch(r"[A-Za-z]{1,40}", kind):
        return re.sub(r"\B(?=[A-Z])", " ", kind).capitalize()
    if spec.type is OperationType.SCALE and type(instances) is int:
        return f"Scale to {format_members(instances)}"
    if spec.restore and spec.restore.target and spec.restore.target.name:
        return f"Restore to {spec.restore.target.name[:63]}"
    words, release = (
        _TITLES.get(spec.type, spec.type),
        preconditions.requested_release(spec.parameters),
    )
    return f"{words} to {release[:20]}" if release else words
