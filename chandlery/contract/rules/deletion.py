"""Decides what deleting a service does to its engine."""

from chandlery.contract.kinds import ManagedService
from chandlery.contract.kinds.common import DeletionPolicy
from chandlery.contract.kinds.plan import PlanSpec
from chandlery.contract.kinds.service_status import ServiceCondition
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.service_specs import effective_deletion_policy


def default_deletion_policy(plan: PlanSpec) -> DeletionPolicy:
    """Returns the policy of a service that the console, REST or the CLI makes.

    Without backups, removal would lose the only copy of the data, so the engine is kept.
    """
    final_backup = [DeletionPolicy.SNAPSHOT_AND_DELETE] if plan.backup.enabled else []
    preferred = (*final_backup, DeletionPolicy.RETAIN, DeletionPolicy.DELETE)
    allowed = plan.allowed_deletion_policies
    return next((policy for policy in preferred if policy in allowed), allowed[0])


def awaits_restored_data(service: ManagedService) -> bool:
    """Says whether a restore made the service and has not given it any data yet."""
    running = service.status.effective_configuration
    return bool(service.spec.restore_from and running and not running.data_id)


def has_removal_started(service: ManagedService) -> bool:
    engine = service.status.condition(ServiceCondition.ENGINE_READY)
    return engine is not None and engine.reason == Reason.DELETING


def will_retain_engine(service: ManagedService, policy: DeletionPolicy | None = None) -> bool:
    """Says whether deleting the service, by this policy or its own, leaves its engine running."""
    if service.retained:
        return not has_removal_started(service)
    pins, running = service.status.pins, service.status.effective_configuration
    if not (pins and running) or has_removal_started(service) or awaits_restored_data(service):
        return False
    requested = policy or service.spec.deletion_policy
    effective = effective_deletion_policy(requested, running.deletion_policy, pins.plan)
    return effective is DeletionPolicy.RETAIN
