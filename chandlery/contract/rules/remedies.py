"""Which operations can bring back a member that fails to run, by the cause of its failure."""

from chandlery.contract.kinds import ManagedService
from chandlery.contract.kinds.common import OperationType as Type
from chandlery.contract.kinds.plan import PlanSpec
from chandlery.contract.kinds.service_status import ServiceCondition
from chandlery.contract.meta import Condition
from chandlery.contract.reasons import Reason

REMEDY_OPERATIONS = frozenset({Type.RESIZE, Type.EXPAND_STORAGE, Type.UPDATE_PARAMETERS})
"""These change only the configuration, so they need no running engine."""

_BY_CAUSE: dict[str, dict[Type, str]] = {
    Reason.OUT_OF_MEMORY: {
        Type.RESIZE: "resize it",
        Type.UPDATE_PARAMETERS: "lower the settings that take memory",
    },
    Reason.DISK_FULL: {Type.EXPAND_STORAGE: "expand its storage"},
    Reason.SETTING_REFUSED: {Type.UPDATE_PARAMETERS: "change or reset that setting"},
    Reason.UNSCHEDULABLE: {Type.RESIZE: "resize it to fit a node"},
}


def member_failure(service: ManagedService) -> Condition | None:
    """Returns the condition that says why a member fails to run, if the cause is known."""
    return None if service.deleting else service.status.condition(ServiceCondition.MEMBER_FAILING)


def remedies_for(cause: str, plan: PlanSpec) -> list[Type]:
    """Returns the remedies that the plan allows, the most likely to help first."""
    return [type_ for type_ in _BY_CAUSE.get(cause, {}) if type_ in plan.operations.allowed]


def advice_for(cause: str, plan: PlanSpec) -> str:
    steps = [_BY_CAUSE[cause][type_] for type_ in remedies_for(cause, plan)]
    if cause == Reason.DISK_FULL and plan.capacity.storage_allocation_mode != "Volume":
        # Here a service's storage is reserved on a shared disk, not a volume of its own.
        return "It comes back by itself once a provider has made room on the data plane's disk."
    if steps:
        return f"To bring it back, {' or '.join(steps)}."
    if cause in (Reason.OUT_OF_MEMORY, Reason.DISK_FULL):
        return "The plan fixes the service's size, so restore a backup to a larger service."
    return "Read its log, or ask a provider."


def advice_against_memory_kills(plan: PlanSpec) -> str:
    """Returns the advice for a member that was killed for memory, and may be running again."""
    steps = [
        _BY_CAUSE[Reason.OUT_OF_MEMORY][type_] for type_ in remedies_for(Reason.OUT_OF_MEMORY, plan)
    ]
    return f"To prevent this, {', or '.join([*steps, 'run smaller queries'])}."


def needs_settings_repair(service: ManagedService) -> bool:
    """Whether it is down for a cause that settings can fix. A restart then interrupts nobody."""
    failure = member_failure(service)
    return (
        failure is not None
        and Type.UPDATE_PARAMETERS in _BY_CAUSE.get(failure.reason, {})
        and not service.status.is_true(ServiceCondition.CONNECTIVITY_READY)
    )
