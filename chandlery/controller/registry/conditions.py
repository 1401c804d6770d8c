"""Derives a Tenant's counts and conditions from the states of its objects."""

from collections import Counter

from chandlery.contract.errors import RefusedError
from chandlery.contract.kinds.tenant import CONFLICTED, DEGRADED, PROGRESSING, READY, Tenant
from chandlery.contract.kinds.tenant import TenantResourceState as State
from chandlery.contract.reasons import Reason

# By whether any object has failed, and whether any is in conflict: Ready's reason, Degraded's.
_REASONS = {
    (True, True): ("ResourcesFailedAndConflicted", "ResourceFailuresAndConflicts"),
    (False, True): ("ResourcesConflicted", "ResourceConflicts"),
    (True, False): ("ResourcesFailed", "ResourceFailures"),
    (False, False): ("NotAllResourcesReady", "ResourcesNotReady"),
}
_STATES_BY_SEVERITY = (State.CONFLICTED, State.FAILED, State.PROGRESSING, State.WAITING)


def update_tenant_status(tenant: Tenant) -> None:
    status = tenant.status
    children = [child for child in status.resources if child.state is not State.REMOVING]
    counts = Counter(child.state for child in children)
    status.desired_resources = len(tenant.spec.entries)
    status.ready_resources = counts[State.READY]
    status.failed_resources = counts[State.FAILED] + counts[State.CONFLICTED]
    status.applied_resources = [child.key for child in status.resources if child.applied]
    status.observed_generation = tenant.metadata.generation
    worst = next(
        (child for state in _STATES_BY_SEVERITY for child in children if child.state is state), None
    )
    message = f"{worst.id}: {worst.message}" if worst else "Every resource is ready."
    conflict = counts[State.CONFLICTED] > 0
    unready, degraded = _REASONS[counts[State.FAILED] > 0, conflict]
    progressing = counts[State.PROGRESSING] > 0 or len(children) < len(status.resources)
    _set_condition(tenant, READY, not worst, unready if worst else "Reconciled", message)
    _set_condition(tenant, DEGRADED, bool(worst), degraded if worst else "Healthy", message)
    reason = "Reconciling" if progressing else "ReconcileComplete"
    _set_condition(tenant, PROGRESSING, progressing, reason, "")
    reason, detail = ("ResourceConflict", message) if conflict else ("NoConflict", "")
    _set_condition(tenant, CONFLICTED, conflict, reason, detail)


def report_dependency_error(tenant: Tenant, refused: RefusedError) -> None:
    tenant.status.observed_generation = tenant.metadata.generation
    _set_condition(tenant, READY, False, Reason.DEPENDENCY_ERROR, str(refused))
    _set_condition(tenant, DEGRADED, True, Reason.DEPENDENCY_CYCLE, str(refused))


def report_deletion(tenant: Tenant) -> None:
    update_tenant_status(tenant)
    blocker = next((child for child in reversed(tenant.status.resources) if child.message), None)
    message = f"{blocker.id}: {blocker.message}" if blocker else "Removing its resources."
    _set_condition(tenant, READY, False, Reason.DELETING, message)


def _set_condition(tenant: Tenant, type_: str, value: bool, reason: str, message: str) -> None:
    tenant.status.set_condition(type_, value, reason, message, tenant.metadata.generation)
