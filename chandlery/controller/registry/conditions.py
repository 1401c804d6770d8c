"""A Tenant's counts and conditions, from where each of its objects stands."""

from collections import Counter

from chandlery.contract.errors import RefusedError
from chandlery.contract.kinds.tenant import (
    CONFLICTED,
    DEGRADED,
    PROGRESSING,
    READY,
    Tenant,
    TenantResourceState,
)
from chandlery.contract.reasons import Reason

# By whether any object has failed, and whether any is in conflict: Ready's reason, Degraded's.
_REASONS = {
    (True, True): ("ResourcesFailedAndConflicted", "ResourceFailuresAndConflicts"),
    (False, True): ("ResourcesConflicted", "ResourceConflicts"),
    (True, False): ("ResourcesFailed", "ResourceFailures"),
    (False, False): ("NotAllResourcesReady", "ResourcesNotReady"),
}
_STATES_BY_SEVERITY = (
    TenantResourceState.CONFLICTED,
    TenantResourceState.FAILED,
    TenantResourceState.PROGRESSING,
    TenantResourceState.WAITING,
)


def update_tenant_status(tenant: Tenant) -> None:
    status = tenant.status
    children = [each for each in status.resources if each.state is not TenantResourceState.REMOVING]
    counts = Counter(each.state for each in children)
    status.desired_resources, status.ready_resources = (
        len(tenant.spec.entries),
        counts[TenantResourceState.READY],
    )
    status.failed_resources = (
        counts[TenantResourceState.FAILED] + counts[TenantResourceState.CONFLICTED]
    )
    status.applied_resources = [each.key for each in status.resources if each.applied]
    status.observed_generation = tenant.metadata.generation
    worst = next((e for state in _STATES_BY_SEVERITY for e in children if e.state is state), None)
    message = f"{worst.id}: {worst.message}" if worst else "Every resource is ready."
    conflict = counts[TenantResourceState.CONFLICTED] > 0
    unready, degraded = _REASONS[counts[TenantResourceState.FAILED] > 0, conflict]
    moving = counts[TenantResourceState.PROGRESSING] > 0 or len(children) < len(status.resources)
    _set_condition(tenant, READY, not worst, unready if worst else "Reconciled", message)
    _set_condition(tenant, DEGRADED, bool(worst), degraded if worst else "Healthy", message)
    _set_condition(
        tenant, PROGRESSING, moving, "Reconciling" if moving else "ReconcileComplete", ""
    )
    told = message if conflict else ""
    _set_condition(
        tenant, CONFLICTED, conflict, "ResourceConflict" if conflict else "NoConflict", told
    )


def report_dependency_error(tenant: Tenant, refused: RefusedError) -> None:
    tenant.status.observed_generation = tenant.metadata.generation
    _set_condition(tenant, READY, False, Reason.DEPENDENCY_ERROR, str(refused))
    _set_condition(tenant, DEGRADED, True, Reason.DEPENDENCY_CYCLE, str(refused))


def report_deletion(tenant: Tenant) -> None:
    update_tenant_status(tenant)
    left = next((each for each in reversed(tenant.status.resources) if each.message), None)
    message = f"{left.id}: {left.message}" if left else "Removing its resources."
    _set_condition(tenant, READY, False, Reason.DELETING, message)


def _set_condition(tenant: Tenant, type_: str, holds: bool, reason: str, message: str) -> None:
    tenant.status.set_condition(type_, holds, reason, message, tenant.metadata.generation)
