"""Runs a deleted service's policy, then lets the object go."""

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
from chandlery.contract.rules.acceptance import policy_to_run
from chandlery.contract.rules.deletion import awaits_restored_data, removal_began
from chandlery.controller.cache import Key
from chandlery.controller.context import AT_REST, SOON, Context
from chandlery.controller.events import announce, announce_project_deleted
from chandlery.controller.reconcilers import (
    archive,
    backup,
    break_glass,
    deleted,
    engine_secret,
    ownership,
    rotation,
)

_FINAL_BACKUP_RETRY_SECONDS = 300


def step(context: Context, service: ManagedService) -> float | None:
    pins, configuration = service.status.pins, service.status.effective_configuration
    if pins is None or configuration is None:
        context.store.remove_finalizer(service)
        return None
    policy = policy_to_run(service.spec.deletion_policy, configuration.deletion_policy, pins.plan)
    confirmed = service.annotation(Annotation.CONFIRM_DELETE) == service.name
    # Once removal has begun, no change of policy can bring a whole engine back. A restore that
    # never filled its service has nothing to keep.
    project_deleted = engine_secret.is_project_deleted(context, service.namespace)
    if removal_began(service) or project_deleted or awaits_restored_data(service):
        return _remove(context, service)
    ownership.review(
        context, service, context.store.cluster.find(SECRET, *engine_secret.locate(service))
    )
    if service.frozen or service.reclaim_requested:
        waiting = "Nothing is removed while the service is frozen. A provider must clear that."
        _report(context, service, Reason.DELETION_BLOCKED, waiting)
        ownership.consume_request(context, service)
        return AT_REST if service.frozen else SOON
    if policy is not service.spec.deletion_policy:
        message = f"The plan does not allow {service.spec.deletion_policy}, so {policy} runs."
        announce(context, service, Reason.DELETION_POLICY_DOWNGRADED, message, policy, warning=True)
    # Afterwards nothing could start it.
    stopped = configuration.offline or configuration.hibernated
    if stopped and policy is not DeletionPolicy.DELETE and not _woken(context, service):
        _report(context, service, Reason.DELETING, "Starting the engine first.")
        return SOON
    stays = policy is not DeletionPolicy.DELETE or not confirmed
    if stays and not rotation.finish(context, service) and policy is DeletionPolicy.RETAIN:
        _report(context, service, Reason.DELETING, "Finishing a password rotation first.")
        return SOON
    if policy is DeletionPolicy.RETAIN:
        if service.provisioned:
            driver, engine = context.driver_for(service), engine_secret.engine_of(context, service)
            driver.unblock_tenants(engine)
            driver.stop_archiving(engine)
            if not break_glass.close(context, service, engine):
                _report(context, service, Reason.DELETING, "Turning off superuser access first.")
                return SOON
            if not (driver.clean_up_drill(engine) and driver.discard_new_data(engine)):
                return SOON
        archive.forget(context, service)
        began = context.store.cluster.find(SECRET, *engine_secret.locate(service)) is not None
        deleted.record(context, service, retained=began)
        _let_go(context, service)
        return None
    if policy is DeletionPolicy.DELETE and not confirmed:
        message = f"Nothing is removed until {Annotation.CONFIRM_DELETE} is set to {service.name}."
        _report(context, service, Reason.DELETION_CONFIRMATION_NEEDED, message)
        return AT_REST
    if policy is DeletionPolicy.SNAPSHOT_AND_DELETE and service.provisioned:
        return _after_final_backup(context, service)
    return _remove(context, service)


def _woken(context: Context, service: ManagedService) -> bool:
    driver, engine = context.driver_for(service), engine_secret.engine_of(context, service)
    awake = engine.configuration.model_copy(update={"offline": False, "hibernated": False})
    engine = replace(engine, configuration=awake, settled=True)
    # A major upgrade may have been at work on a copy.
    if not (driver.discard_new_data(engine) and driver.converge(engine).serving):
        return False
    service.status.effective_configuration = awake
    context.store.save_status(service, service.status)
    return True


def _report(context: Context, service: ManagedService, reason: Reason, message: str) -> None:
    service.set_phase(ServicePhase.DELETING)
    service.set_condition(ServiceCondition.READY, False, reason, message)
    context.store.save_status(service, service.status)


def _after_final_backup(context: Context, service: ManagedService) -> float | None:
    assert service.status.pins is not None
    otherwise = "Nothing was removed. Choose another deletion policy to go on without a backup."
    if not service.status.pins.plan.backup.enabled:
        _report(context, service, Reason.DELETION_BLOCKED, f"The plan has no backups. {otherwise}")
        return AT_REST
    attempts = [
        each
        for each in context.store.list_by_key(ServiceBackup, Key(service.namespace, service.name))
        if each.spec.service_uid == service.uid and each.spec.origin is BackupOrigin.FINAL
    ]
    if attempts and attempts[-1].usable:
        return _remove(context, service)
    failed_at = attempts[-1].status.backup.completed_at if attempts else None
    driver, engine = context.driver_for(service), engine_secret.engine_of(context, service)
    if failed_at and (utc_now() - failed_at).total_seconds() < _FINAL_BACKUP_RETRY_SECONDS:
        driver.unblock_tenants(engine)
        message = f"The final backup failed: {attempts[-1].status.backup.message} {otherwise}"
        _report(context, service, Reason.DELETION_BLOCKED, message)
        return AT_REST
    # Nothing may be committed that the backup would lack.
    if (failed_at or not attempts) and driver.block_tenants(engine):
        name = derived_name(f"{service.name}-final", f"{service.uid}/{len(attempts)}")
        backup.request(context, service, name, BackupOrigin.FINAL)
    _report(context, service, Reason.DELETING, "Taking the final backup.")
    return SOON


def _remove(context: Context, service: ManagedService) -> float | None:
    if not removal_began(service):
        message = "Stopping the engine and removing its data."
        service.set_condition(ServiceCondition.ENGINE_READY, False, Reason.DELETING, message)
        service.set_condition(ServiceCondition.CONNECTIVITY_READY, False, Reason.DELETING, message)
        _report(context, service, Reason.DELETING, message)
    family = context.driver_for(service).blueprint.family
    try:
        if not engine_secret.remove_engine(context, family, engine_secret.engine_id(service)):
            return SOON
    except KubeError:
        raise
    except (ChandleryError, OSError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        _report(context, service, Reason.DELETION_BLOCKED, f"Trying again to remove it: {cause}")
        raise
    archive.forget(context, service)
    if engine_secret.is_project_deleted(context, service.namespace):
        announce_project_deleted(context, service)
    else:
        deleted.record(context, service, retained=False)
    _let_go(context, service)
    return None


def _let_go(context: Context, service: ManagedService) -> None:
    context.store.remove_finalizer(service)
    context.recorder.delete(service.uid)
