"""Derives from a ManagedService the columns that lists filter and sort by."""

from chandlery.contract import kinds
from chandlery.contract.kinds.service_status import ServiceCondition, ServicePhase
from chandlery.contract.meta import Json
from chandlery.contract.quantities import parse_bytes, parse_millicores
from chandlery.contract.rules.brokers.broker_catalog import qualified_plan_name
from chandlery.contract.rules.pressure import pressure_warnings

# Keeps an absurd plan from overflowing a column, or the sum of one.
_MAX_QUANTITY = 2**50
_BACKUP_CONDITIONS = (ServiceCondition.BACKUP_READY, ServiceCondition.RESTORE_PROVEN)

# The order in which the fleet page lists services.
PHASES_WORST_FIRST = (
    ServicePhase.FAILED,
    ServicePhase.FROZEN,
    ServicePhase.DEGRADED,
    ServicePhase.REJECTED,
    ServicePhase.PENDING,
    ServicePhase.PLACING,
    ServicePhase.DELETING,
    ServicePhase.PROVISIONING,
    ServicePhase.HIBERNATED,
    ServicePhase.RETAINED,
    ServicePhase.READY,
)


def service_column_values(resource: kinds.ManagedService) -> Json:
    phase = ServicePhase.DELETING if resource.terminating else resource.status.phase
    status, config = resource.status, resource.status.effective_configuration
    pinned = status.condition(ServiceCondition.CATALOG_PINNED)
    outdated = pinned is not None and pinned.status == "False" and not resource.deleting
    millicores = config.instances * parse_millicores(config.cpu) if config else 0
    memory_bytes = config.instances * parse_bytes(config.memory) if config else 0
    since = resource.metadata.deletion_timestamp or status.phase_since or resource.created_at
    (class_name, plan_name), failing = _catalog_names(resource), resource.failing_conditions
    return {
        "plan_revision": status.pins.plan.revision if status.pins else "",
        "revision_outdated": outdated,
        "cpu_millicores": min(millicores, _MAX_QUANTITY),
        "memory_bytes": min(memory_bytes, _MAX_QUANTITY),
        "metered_since": status.usage.since if status.usage else None,
        "display_name": resource.display_name[:253],
        "class_name": class_name[:253],
        "plan_name": plan_name[:253],
        "phase": phase,
        "rank": PHASES_WORST_FIRST.index(phase),
        "phase_since": since,
        "generation": resource.metadata.generation,
        "failing_conditions": failing,
        "near_limit": bool(pressure_warnings(resource)),
        "backups_failing": any(condition in failing for condition in _BACKUP_CONDITIONS),
        "addresses": "".join(
            f" {address.host.lower()}:{address.port} "
            for endpoint in status.endpoints
            for address in endpoint.addresses
        ),
        "placed": resource.placed or status.brokered is not None,
        "observed_at": None if resource.deleting else resource.status.last_observed_at,
    }


def _catalog_names(service: kinds.ManagedService) -> tuple[str, str]:
    """Returns the class and plan names. A broker's are qualified, so they never clash with ours."""
    class_name, plan_name = service.spec.class_ref.name, service.spec.plan_ref.name
    if instance := service.status.brokered:
        class_name, terms = instance.class_.external_name, instance.terms
        plan_name = terms.plan_ref if terms.preset else terms.plan.external_name
    if service.brokered:
        return qualified_plan_name(class_name, ""), qualified_plan_name(class_name, plan_name)
    return class_name, plan_name
