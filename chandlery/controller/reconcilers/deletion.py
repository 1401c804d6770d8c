"""Runs a deleted service's deletion policy, and then removes its finalizer."""

from dataclasses import replace

from chandlery.adapters.kube.builtin import SECRET
from chandlery.adapters.kube.errors import KubeError
from chandlery.contract.errors import ChandleryError
from chandlery.contract.kinds import ManagedService, ServiceBackup
from chandlery.contract.kinds.backup import BackupOrigin
from chandlery.contract.kinds.common import DeletionPolicy
from chandlery.contract.kinds.service_status import ServiceCondition, ServicePhase
from chandlery.contract.meta import utc_now
from chandlery.contract.names import Annotation, derived_name
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.deletion import awaits_restored_data, has_removal_started
from chandlery.contract.rules.service_specs import effective_deletion_policy
from chandlery.controller import engine_secret
from chandlery.controller.cache import ObjectKey
from chandlery.controller.context import REQUEUE_IDLE, REQUEUE_SOON, ControllerContext
from chandlery.controller.events import emit_event, emit_project_deleted_event
from chandlery.controller.namespaces import is_project_deleted
from chandlery.controller.reconcilers import (
    archive,
    backup,
    break_glass,
    deleted_service,
    ownership,
    rotation,
)

_FINAL_BACKUP_RETRY_SECONDS = 300


def reconcile(context: ControllerContext, service: ManagedService) -> float | None:
    pins, configuration = service.status.pins, service.status.effective_configuration
    if pins is None or configuration is None:
        context.store.remove_finalizer(service)
        return None
    policy = effective_deletion_policy(
        service.spec.deletion_policy, configuration.deletion_policy, pins.plan
    )
    confirmed = service.annotation(Annotation.CONFIRM_DELETE) == service.name
    # Once removal has begun, no change of policy can bring a whole engine back. A restore that
    # never filled its service has nothing to keep.
    project_deleted = is_project_deleted(context, service.namespace)
    if has_removal_started(service) or project_deleted or awaits_restored_data(service):
        return _remove(context, service)
    location = engine_secret.secret_location(service)
    ownership.check_drift(context, service, context.store.cluster.find(SECRET, *location))
    if service.frozen or service.reclaim_requested:
        message = "Nothing is removed while the service is frozen. A provider must clear that."
        _report_deleting(context, service, Reason.DELETION_BLOCKED, message)
        ownership.clear_unfreeze_request(context, service)
        return REQUEUE_IDLE if service.frozen else REQUEUE_SOON
    if policy is not service.spec.deletion_policy:
        message = f"The plan does not allow {service.spec.deletion_policy}, so {policy} runs."
        emit_event(
            context, service, Reason.DELETION_POLICY_DOWNGRADED, message, policy, warning=True
        )
    # A stopped engine is started now, since nothing could start it once the service is gone.
    stopped = configuration.offline or configuration.hibernated
    needs_engine = policy is not DeletionPolicy.DELETE
    if stopped and needs_engine and not _ensure_engine_started(context, service):
        _report_deleting(context, service, Reason.DELETING, "Starting the engine first.")
        return REQUEUE_SOON
    may_stay = needs_engine or not confirmed
    rotating = may_stay and not rotation.finish_before_deletion(context, service)
    if rotating and policy is DeletionPolicy.RETAIN:
        _report_deleting(context, service, Reason.DELETING, "Finishing a password rotation first.")
        return REQUEUE_SOON
    if policy is DeletionPolicy.RETAIN:
        if service.provisioned:
            driver = context.driver_for(service)
            engine = engine_secret.load_engine(context, service)
            driver.logins.unblock_tenants(engine)
            if driver.backup_cleanup:
                driver.backup_cleanup.retain(engine)
            if not break_glass.disable(context, service, engine):
                message = "Turning off superuser access first."
                _report_deleting(context, service, Reason.DELETING, message)
                return REQUEUE_SOON
            if not (
                driver.backups.clean_up_drill(engine) and driver.backups.discard_new_data(engine)
            ):
                return REQUEUE_SOON
        archive.prune_for_deleted_service(context, service)
        has_engine = context.store.cluster.find(SECRET, *location) is not None
        deleted_service.create_record(context, service, retained=has_engine)
        _finalize(context, service)
        return None
    if policy is DeletionPolicy.DELETE and not confirmed:
        message = f"Nothing is removed until {Annotation.CONFIRM_DELETE} is set to {service.name}."
        _report_deleting(context, service, Reason.DELETION_CONFIRMATION_NEEDED, message)
        return REQUEUE_IDLE
    if policy is DeletionPolicy.SNAPSHOT_AND_DELETE and service.provisioned:
        return _back_up_then_remove(context, service)
    return _remove(context, service)


def _ensure_engine_started(context: ControllerContext, service: ManagedService) -> bool:
    driver, engine = context.driver_for(service), engine_secret.load_engine(context, service)
    awake = engine.configuration.model_copy(update={"offline": False, "hibernated": False})
    engine = replace(engine, configuration=awake, converged=True)
    # A major upgrade may have been at work on a copy.
    if not (driver.backups.discard_new_data(engine) and driver.converge(engine).serving):
        return False
    service.status.effective_configuration = awake
    context.store.save_status(service, service.status)
    return True


def _report_deleting(
    context: ControllerContext, service: ManagedService, reason: Reason, message: str
) -> None:
    service.set_phase(ServicePhase.DELETING)
    service.set_condition(ServiceCondition.READY, False, reason, message)
    context.store.save_status(service, service.status)


def _back_up_then_remove(context: ControllerContext, service: ManagedService) -> float | None:
    assert service.status.pins is not None
    advice = "Nothing was removed. Choose another deletion policy to go on without a backup."
    if not service.status.pins.plan.backup.enabled:
        message = f"The plan has no backups. {advice}"
        _report_deleting(context, service, Reason.DELETION_BLOCKED, message)
        return REQUEUE_IDLE
    attempts = [
        attempt
        for attempt in context.store.list_by_key(ServiceBackup, ObjectKey.for_object(service))
        if attempt.spec.service_uid == service.uid and attempt.spec.origin is BackupOrigin.FINAL
    ]
    if attempts and attempts[-1].usable:
        return _remove(context, service)
    failed_at = attempts[-1].status.backup.completed_at if attempts else None
    driver, engine = context.driver_for(service), engine_secret.load_engine(context, service)
    if failed_at and (utc_now() - failed_at).total_seconds() < _FINAL_BACKUP_RETRY_SECONDS:
        driver.logins.unblock_tenants(engine)
        message = f"The final backup failed: {attempts[-1].status.backup.message} {advice}"
        _report_deleting(context, service, Reason.DELETION_BLOCKED, message)
        return REQUEUE_IDLE
    # Nothing may be committed that the backup would lack.
    if (failed_at or not attempts) and driver.logins.block_tenants(engine):
        name = derived_name(f"{service.name}-final", f"{service.uid}/{len(attempts)}")
        backup.request_backup(context, service, name, BackupOrigin.FINAL)
    _report_deleting(context, service, Reason.DELETING, "Taking the final backup.")
    return REQUEUE_SOON


def _remove(context: ControllerContext, service: ManagedService) -> float | None:
    if not has_removal_started(service):
        message = "Stopping the engine and removing its data."
        service.set_condition(ServiceCondition.ENGINE_READY, False, Reason.DELETING, message)
        service.set_condition(ServiceCondition.CONNECTIVITY_READY, False, Reason.DELETING, message)
        _report_deleting(context, service, Reason.DELETING, message)
    family = context.driver_for(service).blueprint.family
    try:
        if not engine_secret.remove_engine(context, family, engine_secret.get_engine_id(service)):
            return REQUEUE_SOON
    except KubeError:
        raise
    except (ChandleryError, OSError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        message = f"Trying again to remove the engine: {cause}"
        _report_deleting(context, service, Reason.DELETION_BLOCKED, message)
        raise
    archive.prune_for_deleted_service(context, service)
    if is_project_deleted(context, service.namespace):
        emit_project_deleted_event(context, service)
    else:
        deleted_service.create_record(context, service, retained=False)
    _finalize(context, service)
    return None


def _finalize(context: ControllerContext, service: ManagedService) -> None:
    context.store.remove_finalizer(service)
    context.recorder.delete(service.uid)
