"""What each type of operation demands of its service, and what it would change."""

from collections.abc import Iterator, Mapping

from contract.errors import Problem
from contract.kinds import ManagedService, ServiceDataPlane
from contract.kinds.blueprint import Blueprint, OperationBlueprint
from contract.kinds.common import Capability, OperationType
from contract.kinds.operation import OperationSpec
from contract.kinds.plan import PlanSpec
from contract.kinds.service_status import Configuration, ServiceCondition
from contract.quantities import parse_bytes, show_members
from contract.reasons import Reason
from contract.rules.bounds import INSTANCES, bounds_of
from contract.rules.entitlements import backup_policy
from contract.rules.parameters import schema_problems
from contract.rules.planes import room_problems

NO_WINDOW = Problem(Reason.PLAN_NOT_ENTITLED, "The service has no maintenance window to wait for.")
FROZEN = Problem(Reason.SERVICE_FROZEN, "The service is frozen until a provider clears it.")
_NO_BACKUPS = Problem(Reason.BACKUP_NOT_CONFIGURED, "Backups are off for this service or its plan.")


def entitlement_problem(type_: OperationType, plan: PlanSpec) -> Problem | None:
    reallocates = type_ in (OperationType.RESIZE, OperationType.RESTORE_IN_PLACE)
    if type_ in plan.operations.allowed and (plan.capacity.allocation_protocol or not reallocates):
        return None
    return Problem(Reason.PLAN_NOT_ENTITLED, f"The service's plan does not allow {type_}.")


def needs_approval(type_: OperationType, plan: PlanSpec) -> bool:
    return type_ not in plan.operations.auto_approve


def offered_operations(plan: PlanSpec, blueprint: Blueprint) -> list[OperationBlueprint]:
    """Those that the family carries out, and that some request on this plan could pass."""
    ruled_out = {
        OperationType.BACKUP: not plan.backup.enabled,
        OperationType.SCALE: _is_fixed(plan),
    }
    return [
        each
        for each in blueprint.operations
        if entitlement_problem(each.type, plan) is None and not ruled_out.get(each.type)
    ]


def _is_fixed(plan: PlanSpec) -> bool:
    return plan.topology.sharded or bounds_of(plan)[INSTANCES.key].fixed


def _limit_problem(spec: OperationSpec, plan: PlanSpec) -> Problem | None:
    """What the plan bars, whether or not the family could do it."""
    image, role = spec.parameters.get("imageName"), str(spec.parameters.get("role"))
    upgrading = spec.type in (OperationType.MINOR_UPGRADE, OperationType.MAJOR_UPGRADE)
    if upgrading and image is not None and image not in plan.allowed_images:
        message = f"The plan allows {', '.join(plan.allowed_images) or 'no image'}."
        return Problem(Reason.IMAGE_NOT_ALLOWED, message, "parameters.imageName")
    if role.startswith("existing-") and not plan.credentials.allow_existing_users:
        return Problem(
            Reason.PLAN_NOT_ENTITLED, "The plan does not manage existing users.", "parameters.role"
        )
    return None


def added_members(spec: OperationSpec, current: Configuration) -> int:
    wanted = spec.parameters.get("instances")
    scaling = spec.type is OperationType.SCALE and isinstance(wanted, int | float)
    return int(spec.parameters["instances"]) - current.instances if scaling else 0


def plane_problems(
    spec: OperationSpec,
    plan: PlanSpec,
    current: Configuration,
    plane: ServiceDataPlane,
    booked: Mapping[str, int],
) -> Iterator[Problem]:
    """What the service's data plane has no means, or no room, for."""
    resizes = plan.capacity.storage_allocation_mode == "Volume"
    if (
        spec.type is OperationType.EXPAND_STORAGE
        and resizes
        and Capability.VOLUME_EXPANSION not in plane.status.capabilities
    ):
        yield Problem(Reason.STORAGE_NOT_EXPANDABLE, "The data plane cannot resize volumes.")
    if current.storage_class:
        more = added_members(spec, current) * parse_bytes(current.storage)
        yield from room_problems(plane, current.storage_class, more, booked, "parameters.instances")


def request_problems(
    spec: OperationSpec, plan: PlanSpec, current: Configuration, blueprint: Blueprint
) -> Iterator[Problem]:
    """What is wrong with the request itself, however healthy the service."""
    offered = blueprint.operation(spec.type)
    if barred := _limit_problem(spec, plan):
        yield barred
    elif offered is None:
        message = f"{blueprint.title} cannot carry out {spec.type} on this data plane."
        yield Problem(Reason.OPERATION_NOT_SUPPORTED, message)
    elif malformed := list(
        schema_problems(offered.parameters, spec.parameters, Reason.INVALID_PARAMETERS)
    ):
        yield from malformed
    elif spec.type is OperationType.BACKUP and not backup_policy(plan, current.parameters):
        yield _NO_BACKUPS
    elif spec.type is OperationType.SCALE:
        yield from _scale_problems(int(spec.parameters["instances"]), plan, current)


def health_problem(type_: OperationType, service: ManagedService) -> Problem | None:
    # A backup needs only the primary, and is most wanted when the rest is in trouble.
    backup = type_ is OperationType.BACKUP
    needed = ServiceCondition.CONNECTIVITY_READY if backup else ServiceCondition.ENGINE_READY
    if service.status.holds(needed):
        return None
    message = f"{service.name} is not healthy enough for this. {service.explanation}"
    return Problem(Reason.CLUSTER_NOT_HEALTHY, message)


def availability_problem(type_: OperationType, service: ManagedService) -> Problem | None:
    """Why no request of this type could run now, whatever its parameters."""
    if service.deleting:
        return Problem(Reason.SERVICE_DELETING, "The service is being deleted.")
    if service.frozen:
        return FROZEN
    current = service.status.effective_configuration
    if service.status.pins is None or current is None or not service.provisioned:
        return Problem(Reason.PENDING_COMMIT, "The service has not started yet.")
    plan = service.status.pins.plan
    if type_ is OperationType.SCALE and _is_fixed(plan):
        return Problem(
            Reason.PLAN_LIMIT_EXCEEDED, f"This plan is fixed at {show_members(current.instances)}."
        )
    if type_ is OperationType.BACKUP and not backup_policy(plan, current.parameters):
        return _NO_BACKUPS
    return entitlement_problem(type_, plan) or health_problem(type_, service)


def headline(spec: OperationSpec) -> str:
    instances = spec.parameters.get("instances")
    scaling = spec.type is OperationType.SCALE and type(instances) is int
    return f"Scale to {show_members(spec.parameters['instances'])}" if scaling else spec.type


def parameter_hints(type_: OperationType, plan: PlanSpec) -> dict[str, str]:
    """What the plan allows for each parameter, in words."""
    return (
        {"instances": bounds_of(plan)[INSTANCES.key].hint} if type_ is OperationType.SCALE else {}
    )


def _scale_problems(instances: int, plan: PlanSpec, current: Configuration) -> Iterator[Problem]:
    field, bound = "parameters.instances", bounds_of(plan)[INSTANCES.key]
    if not bound.allows(instances):
        yield Problem(Reason.PLAN_LIMIT_EXCEEDED, bound.refusal(instances), field)
    elif instances == current.instances:
        message = f"The service already has {show_members(instances)}. Choose another number."
        yield Problem(Reason.NO_CHANGE, message, field)
