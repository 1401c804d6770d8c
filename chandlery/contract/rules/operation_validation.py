"""Validates a request for an operation, for the console and for the controller alike."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from chandlery.contract.errors import Problem, RefusedError
from chandlery.contract.kinds import ManagedService, ServiceBackup, ServiceDataPlane
from chandlery.contract.kinds.blueprint import Blueprint
from chandlery.contract.kinds.common import KIND_PARAMETER, Capability, OperationType
from chandlery.contract.kinds.operation import OperationSpec
from chandlery.contract.kinds.plan import PlanSpec
from chandlery.contract.kinds.service_status import Configuration
from chandlery.contract.names import EXISTING_ROLE_PREFIX
from chandlery.contract.quantities import parse_bytes
from chandlery.contract.reasons import Reason
from chandlery.contract.rules import operations, preconditions
from chandlery.contract.rules.disks import NEW_MEMBER_BYTES, disk_problems
from chandlery.contract.rules.memory_limits import configuration_after_request, memory_problems
from chandlery.contract.rules.parameters import schema_problems
from chandlery.contract.rules.planes import capacity_problems
from chandlery.contract.rules.restores import validate_restore_in_place

STORAGE_OPERATIONS = (OperationType.SCALE, OperationType.EXPAND_STORAGE)
"""These reserve storage on the data plane."""
# These build a second copy of the data before they replace the first.
_COPYING_OPERATIONS = (OperationType.RESTORE_IN_PLACE, OperationType.MAJOR_UPGRADE)


@dataclass(frozen=True)
class OperationResources:
    """Holds what some types of operation draw on, besides the service itself."""

    plane: ServiceDataPlane | None = None
    reserved_bytes: Mapping[str, int] = field(default_factory=dict)
    """The storage in use on the plane, by storage class. Only `STORAGE_OPERATIONS` need it."""
    backups: Sequence[ServiceBackup] = ()
    """Only `RestoreInPlace` needs them."""


@dataclass(frozen=True)
class OperationProblems:
    """Groups a request's problems by subject, since the queue acts on each at a different stage."""

    entitlement: Problem | None
    lifecycle: Problem | None
    request: Sequence[Problem] = ()
    health: Problem | None = None

    def first_group(self) -> Sequence[Problem]:
        """Returns what the request is refused for if it cannot wait, or nothing if it is valid."""
        if problem := self.entitlement or self.lifecycle:
            return [problem]
        return self.request or ([self.health] if self.health else [])


def validate_operation(
    spec: OperationSpec,
    service: ManagedService,
    plan: PlanSpec | None,
    blueprint: Blueprint | None,
    resources: OperationResources,
    now: datetime,
) -> OperationProblems:
    """Checks a request against its service. `RestoreToNew` has `validate_restore_to_new` instead.

    `plan` is the pinned plan, or the catalog's until there is one. Approval, timing and other
    operations are for `queue` to consider.
    """
    # 1. May this service be asked for this type of operation at all?
    entitlement = operations.entitlement_problem(spec.type, plan) if plan else None
    if service.brokered:
        entitlement = operations.BROKERED_PROBLEM

    # 2. Has it started, and is it neither frozen nor being deleted?
    lifecycle = operations.lifecycle_problem(service)
    current = service.status.effective_configuration
    if entitlement or lifecycle:
        return OperationProblems(entitlement, lifecycle)
    if not (plan and blueprint and current):
        message = f"The class {service.spec.class_ref.name} is not available."
        return OperationProblems(None, Problem(Reason.CLASS_NOT_VERIFIED, message))

    # 3. Are the parameters valid, and are the backup and the storage that they ask for there?
    request = request_problems(spec, service, blueprint)
    if spec.type is OperationType.RESTORE_IN_PLACE and not request:
        try:
            validate_restore_in_place(spec.parameters, service, resources.backups, now)
        except RefusedError as refused:
            request += refused.problems
    if spec.type in STORAGE_OPERATIONS and resources.plane:
        request += _storage_problems(spec, plan, current, resources.plane, resources.reserved_bytes)
    if spec.type in _COPYING_OPERATIONS and resources.plane:
        request += disk_problems(resources.plane, NEW_MEMBER_BYTES)

    # 4. Is the service healthy enough for it just now?
    health = preconditions.state_problem(spec.type, service, spec.parameters)
    return OperationProblems(None, None, request, health)


def request_problems(
    spec: OperationSpec, service: ManagedService, blueprint: Blueprint
) -> list[Problem]:
    """Returns what is wrong with the parameters. Each check relies on those before it."""
    pins, current = service.status.pins, service.status.effective_configuration
    assert pins is not None
    assert current is not None
    type_, parameters = spec.type, spec.parameters
    if spec.restore:
        return [Problem(Reason.INVALID_PARAMETERS, "Only RestoreToNew takes this.", "restore")]
    if problem := _plan_limit_problem(spec, pins.plan):
        return [problem]
    operation = blueprint.operation(spec.key)
    if operation is None:
        return [_unsupported_problem(type_, blueprint)]
    schema = operation.parameters
    if problems := list(schema_problems(schema, parameters, Reason.INVALID_PARAMETERS)):
        return problems
    if problems := list(preconditions.parameter_problems(type_, parameters, service)):
        return problems
    after = configuration_after_request(current, type_, parameters)
    if problems := list(memory_problems(current, after, blueprint)):
        return problems
    problem = (
        preconditions.plan_support_problem(type_, pins.plan)
        or preconditions.configuration_problem(type_, service)
        or operations.prerequisite_problem(operation, service, parameters)
    )
    return [problem] if problem else []


def _plan_limit_problem(spec: OperationSpec, plan: PlanSpec) -> Problem | None:
    """Returns what the plan forbids, whether or not the family could do it."""
    image, role = spec.parameters.get("imageName"), str(spec.parameters.get("role"))
    upgrading = spec.type in (OperationType.MINOR_UPGRADE, OperationType.MAJOR_UPGRADE)
    if upgrading and image is not None and image not in plan.allowed_images:
        message = f"The plan allows {', '.join(plan.allowed_images) or 'no image'}."
        return Problem(Reason.IMAGE_NOT_ALLOWED, message, "parameters.imageName")
    if role.startswith(EXISTING_ROLE_PREFIX) and not plan.credentials.allow_existing_users:
        message = "The plan does not manage existing users."
        return Problem(Reason.PLAN_NOT_ENTITLED, message, "parameters.role")
    return None


def _unsupported_problem(type_: OperationType, blueprint: Blueprint) -> Problem:
    kinds = [other.kind for other in blueprint.operations if other.type is type_ and other.kind]
    if kinds:
        message = f"Choose one of {', '.join(kinds)}."
        return Problem(Reason.INVALID_PARAMETERS, message, f"parameters.{KIND_PARAMETER}")
    message = f"{blueprint.title} cannot carry out {type_} on this data plane."
    return Problem(Reason.OPERATION_NOT_SUPPORTED, message)


def _storage_problems(
    spec: OperationSpec,
    plan: PlanSpec,
    current: Configuration,
    plane: ServiceDataPlane,
    reserved_bytes: Mapping[str, int],
) -> Iterator[Problem]:
    """Yields what the service's data plane has no means, or no room, for."""
    expands = spec.type is OperationType.EXPAND_STORAGE
    resizes_volumes = expands and plan.capacity.storage_allocation_mode == "Volume"
    if resizes_volumes and Capability.VOLUME_EXPANSION not in plane.status.capabilities:
        yield Problem(Reason.STORAGE_NOT_EXPANDABLE, "The data plane cannot resize volumes.")
    if not current.storage_class:
        return
    key = "size" if expands else "instances"
    members, member_bytes = current.instances, parse_bytes(current.storage)
    try:
        value = spec.parameters[key]
        after = members * parse_bytes(value) if expands else int(value) * member_bytes
    except (KeyError, TypeError, ValueError):  # `request_problems` reports those.
        return
    more, path = after - members * member_bytes, f"parameters.{key}"
    yield from capacity_problems(plane, current.storage_class, more, reserved_bytes, path)
    if not expands and more > 0:
        yield from disk_problems(plane, more // member_bytes * NEW_MEMBER_BYTES)
