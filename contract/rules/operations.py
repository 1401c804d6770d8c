"""What each type of operation demands of its service, and what it would change."""

from collections.abc import Iterator
from dataclasses import dataclass

from contract.errors import Problem
from contract.kinds import ManagedService
from contract.kinds.blueprint import Blueprint
from contract.kinds.common import OperationType
from contract.kinds.operation import OperationSpec
from contract.kinds.plan import PlanSpec
from contract.kinds.service_status import Configuration, ServiceCondition
from contract.meta import Json
from contract.quantities import parse_bytes, parse_millicores, show_bytes, show_cpu, show_members
from contract.reasons import Reason
from contract.rules.bounds import bounds_of
from contract.rules.parameters import schema_problems

PREVIOUS_INSTANCES = "previousInstances"


@dataclass(frozen=True)
class Change:
    label: str
    before: str
    after: str


def entitlement_problem(type_: OperationType, plan: PlanSpec) -> Problem | None:
    if type_ in plan.operations.allowed:
        return None
    return Problem(Reason.PLAN_NOT_ENTITLED, f"The service's plan does not allow {type_}.")


def needs_approval(type_: OperationType, plan: PlanSpec) -> bool:
    return type_ not in plan.operations.auto_approve


def request_problems(
    spec: OperationSpec, plan: PlanSpec, current: Configuration, blueprint: Blueprint
) -> Iterator[Problem]:
    """What is wrong with the request itself, however healthy the service."""
    offered = blueprint.operation(spec.type)
    if offered is None:
        message = f"{blueprint.title} cannot carry out {spec.type} on this data plane."
        yield Problem(Reason.OPERATION_NOT_SUPPORTED, message)
    elif malformed := list(
        schema_problems(offered.parameters, spec.parameters, Reason.INVALID_PARAMETERS)
    ):
        yield from malformed
    elif spec.type is OperationType.BACKUP and not plan.backup.enabled:
        yield Problem(Reason.BACKUP_NOT_CONFIGURED, "The service's plan has no backups.")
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
    if service.status.pins is None or not service.provisioned:
        return Problem(Reason.PENDING_COMMIT, "The service has not started yet.")
    plan = service.status.pins.plan
    if type_ is OperationType.SCALE and (members := bounds_of(plan).instances).fixed:
        return Problem(
            Reason.PLAN_LIMIT_EXCEEDED, f"This plan is fixed at {show_members(members.least)}."
        )
    return entitlement_problem(type_, plan) or health_problem(type_, service)


def headline(spec: OperationSpec) -> str:
    instances = spec.parameters.get("instances")
    scaling = spec.type is OperationType.SCALE and type(instances) is int
    return f"Scale to {show_members(spec.parameters['instances'])}" if scaling else spec.type


def parameter_hints(type_: OperationType, plan: PlanSpec) -> dict[str, str]:
    """What the plan allows for each parameter, in words."""
    return {"instances": bounds_of(plan).instances.hint} if type_ is OperationType.SCALE else {}


def current_parameters(type_: OperationType, current: Configuration) -> Json:
    """The parameters with which an operation would change nothing: where its form starts."""
    return {"instances": current.instances} if type_ is OperationType.SCALE else {}


def changes(spec: OperationSpec, current: Configuration, result: dict[str, str]) -> list[Change]:
    """Before and after. Once it has run, `result` remembers what came before."""
    after = spec.parameters.get("instances")
    if spec.type is not OperationType.SCALE or type(after) is not int:
        return []
    before = int(result.get(PREVIOUS_INSTANCES, current.instances))
    totals = (
        ("CPU in all", parse_millicores(current.cpu), show_cpu),
        ("Memory in all", parse_bytes(current.memory), show_bytes),
        ("Storage in all", parse_bytes(current.storage), show_bytes),
    )
    return [
        Change("Members", str(before), str(after)),
        *(Change(label, show(each * before), show(each * after)) for label, each, show in totals),
    ]


def _scale_problems(instances: int, plan: PlanSpec, current: Configuration) -> Iterator[Problem]:
    field, bound = "parameters.instances", bounds_of(plan).instances
    if not bound.allows(instances):
        yield Problem(Reason.PLAN_LIMIT_EXCEEDED, bound.refusal(instances), field)
    elif instances == current.instances:
        message = f"The service already has {show_members(instances)}. Choose another number."
        yield Problem(Reason.NO_CHANGE, message, field)
