"""Decides which operations a service offers. `operation_validation` checks one request."""

import math
import re

from chandlery.contract.errors import Problem
from chandlery.contract.kinds import ManagedService
from chandlery.contract.kinds.blueprint import Blueprint, OperationBlueprint
from chandlery.contract.kinds.common import KIND_PARAMETER, OperationType
from chandlery.contract.kinds.operation import OperationSpec
from chandlery.contract.kinds.plan import PlanSpec
from chandlery.contract.meta import Json, get_path
from chandlery.contract.quantities import format_members
from chandlery.contract.reasons import Reason
from chandlery.contract.rules import preconditions

NO_WINDOW_PROBLEM = Problem(
    Reason.PLAN_NOT_ENTITLED, "The service has no maintenance window to wait for."
)
BROKERED_PROBLEM = Problem(
    Reason.OPERATION_NOT_SUPPORTED,
    "A broker runs this service. It takes bindings and edits, but no operations, additional"
    " logins or rotation policies.",
)
DELETING_PROBLEM = Problem(Reason.SERVICE_DELETING, "The service is being deleted.")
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


def identity_problem(name: str, uid: str | None, service: ManagedService | None) -> Problem | None:
    """Returns why `service` is not the one that an object names. A `uid` of None matches any."""
    if service is None:
        return Problem(Reason.SERVICE_NOT_FOUND, f"This project has no service named {name}.")
    if uid not in (None, service.uid):
        message = f"The name {name} now belongs to a service with another UID."
        return Problem(Reason.SERVICE_IDENTITY_CHANGED, message)
    return None


def lifecycle_problem(service: ManagedService) -> Problem | None:
    """Returns why the service takes no operations at this stage of its life."""
    if service.deleting:
        return DELETING_PROBLEM
    if service.frozen:
        return FROZEN_PROBLEM
    if not (service.placed and service.provisioned):
        return Problem(Reason.PENDING_COMMIT, "The service has not started yet.")
    return None


def entitlement_problem(type_: OperationType, plan: PlanSpec) -> Problem | None:
    reallocates = type_ in (OperationType.RESIZE, OperationType.RESTORE_IN_PLACE)
    if type_ in plan.operations.allowed and (plan.capacity.allocation_protocol or not reallocates):
        return None
    return Problem(Reason.PLAN_NOT_ENTITLED, f"The service's plan does not allow {type_}.")


def needs_approval(type_: OperationType, plan: PlanSpec) -> bool:
    return type_ not in plan.operations.auto_approve


def offered_operations(plan: PlanSpec, blueprint: Blueprint) -> list[OperationBlueprint]:
    """Returns the family's operations that some request on this plan could pass."""
    return [
        operation
        for operation in blueprint.operations
        if not (
            entitlement_problem(operation.type, plan)
            or preconditions.plan_support_problem(operation.type, plan)
        )
    ]


def prerequisite_problem(
    operation: OperationBlueprint, service: ManagedService, parameters: Json
) -> Problem | None:
    """Returns what must be turned on first. `parameters` have passed the blueprint's schema."""
    if (current := service.status.effective_configuration) is None:
        return None
    fewer = operation.needs_for_fewer and parameters.get("instances", math.inf) < current.instances
    needs = (operation.needs_for_fewer if fewer else operation.needs) or []
    if off := [f"parameters.{path}" for path in needs if not get_path(current.parameters, path)]:
        message = f"Turn on {' and '.join(off)} in the service's settings first."
        return Problem(Reason.PREFLIGHT_FAILED, message)
    return None


def availability_problem(type_: OperationType, service: ManagedService) -> Problem | None:
    """Returns why no request of this type could run now, whatever its parameters."""
    if problem := BROKERED_PROBLEM if service.brokered else lifecycle_problem(service):
        return problem
    assert service.status.pins is not None
    plan = service.status.pins.plan
    restores = type_ in (OperationType.RESTORE_TO_NEW, OperationType.RESTORE_IN_PLACE)
    if restores and service.status.last_backup is None:
        return Problem(Reason.RESTORE_SOURCE_INVALID, f"{service.name} has no backup yet.")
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
    title = _TITLES.get(spec.type, spec.type)
    release = preconditions.requested_release(spec.parameters)
    return f"{title} to {release[:20]}" if release else title
