"""Reconciles ServiceBackups: takes requested ones, schedules new ones, and expires old ones."""

from contextlib import suppress
from datetime import timedelta

from chandlery.adapters.environment import is_first_backup_enabled
from chandlery.contract.kinds import DeletedService, ManagedService, ServiceBackup
from chandlery.contract.kinds.backup import BackupOrigin, BackupPhase, BackupRecovery, BackupSpec
from chandlery.contract.kinds.common import OperationType
from chandlery.contract.kinds.service_status import ServiceCondition, ServicePhase
from chandlery.contract.meta import Metadata, NameRef, utc_now
from chandlery.contract.names import FINALIZER, MANAGER, Label, derived_name
from chandlery.contract.rules.entitlements import BackupPolicy, backup_policy
from chandlery.contract.rules.first_backup import first_backup_due
from chandlery.contract.rules.pressure import is_at_connection_limit
from chandlery.contract.rules.schedules import last_due
from chandlery.controller.cache import ObjectKey
from chandlery.controller.context import REQUEUE_IDLE, REQUEUE_SLOW, REQUEUE_SOON, ControllerContext
from chandlery.controller.engine_secret import load_engine
from chandlery.controller.planes.interface import DriverError, EngineId, MetricReading
from chandlery.controller.planes.recovery_log import Stage
from chandlery.controller.reconcilers import (
    archive,
    backup_copies,
    base_backup,
    disks,
    retained_engines,
)


def request_backup(
    context: ControllerContext, service: ManagedService, name: str, origin: BackupOrigin
) -> None:
    """Creates a ServiceBackup. Callers derive `name` from the cause, which makes it idempotent."""
    context.store.create_if_missing(build_backup(service, name, origin, context.plane.name))


def build_backup(
    service: ManagedService, name: str, origin: BackupOrigin, plane: str
) -> ServiceBackup:
    return ServiceBackup(
        metadata=Metadata(
            name=name,
            namespace=service.namespace,
            labels={Label.MANAGED_BY: MANAGER, Label.SERVICE_UID: service.uid},
            finalizers=[FINALIZER],
        ),
        spec=BackupSpec(
            service_ref=NameRef(name=service.name),
            service_uid=service.uid,
            origin=origin,
            backup_name=name,
            plan_name=service.spec.plan_ref.name,
            data_plane=plane,
        ),
    )


def cancel_unfinished_backups(context: ControllerContext, key: ObjectKey, message: str) -> bool:
    """Marks the service's unfinished backups as failed. Returns True when none is left."""
    unfinished = [
        backup for backup in context.store.list_by_key(ServiceBackup, key) if not backup.finished
    ]
    for backup in unfinished:
        _mark_failed(context, backup, message)
    return all(backup.finished for backup in unfinished)


def get_backup_policy(service: ManagedService) -> BackupPolicy | None:
    pins, configuration = service.status.pins, service.status.effective_configuration
    return backup_policy(pins.plan, configuration.parameters) if pins and configuration else None


def reconcile(context: ControllerContext, key: ObjectKey) -> float | None:
    service = context.store.get_service(key)
    if service and context.runs_engine_of(service):
        _request_due_backups(context, service, key)
    backups = context.store.list_by_key(ServiceBackup, key)
    backups = [backup for backup in backups if backup.spec.data_plane == context.plane.name]
    delay = REQUEUE_SLOW if backups else None
    last_good = [
        backup
        for backup in backups
        if backup.usable and service and backup.spec.service_uid == service.uid
    ][-1:]
    discarded = {
        record.spec.service_uid
        for record in context.store.list_by_key(DeletedService, key)
        if not record.spec.keep_backups
    }
    busy = False
    # First, since the store deletes no backup while it waits for the only other one.
    backup_copies.update_backups(context, backups)
    for backup in backups:
        source = service if service and service.uid == backup.spec.service_uid else None
        if backup.temporary:
            source = source or retained_engines.list_engines(context, key).get(
                backup.spec.service_uid
            )
            delay = min(delay or REQUEUE_IDLE, REQUEUE_IDLE)
            _delete_when_unneeded(context, backup)
        if backup.deleting:
            delay = REQUEUE_SOON
            archive.reconcile(context, key, service)
            is_held = backup.usable and context.recovery and context.recovery.are_backups_held()
            if not is_held and _delete_files(context, backup):
                context.store.remove_finalizer(backup)
        elif not backup.finished:
            delay = REQUEUE_SOON
            if not busy:  # One at a time, oldest first.
                _advance(context, backup, source)
            busy = True
        elif (
            backup not in last_good
            and not (source and source.frozen)
            and not archive.is_in_use(context, key)
        ):
            _expire(context, backup, early=backup.spec.service_uid in discarded)
    archive.reconcile(context, key, service)
    return delay


def _delete_when_unneeded(context: ControllerContext, backup: ServiceBackup) -> None:
    """Deletes a temporary backup, unless it is being copied or a failed rebuild may try again."""
    log = context.recovery
    rebuild = log.get_rebuild(EngineId.from_backup(backup)) if log else None
    needed = log and (log.are_backups_held() or (rebuild and rebuild.stage is Stage.FAILED))
    if not (needed or backup.deleting):
        context.store.delete_if_exists(backup.API, backup.name, backup.namespace, backup.uid)


def _request_due_backups(
    context: ControllerContext, service: ManagedService, key: ObjectKey
) -> None:
    policy = get_backup_policy(service)
    serving = service.provisioned and service.status.is_true(ServiceCondition.CONNECTIVITY_READY)
    if not (policy and serving) or service.deleting:
        return
    backups = context.store.list_by_key(ServiceBackup, key)
    if resumed := service.status.backups_resumed:
        name = derived_name(f"{service.name}-resumed", f"{service.uid}/{resumed}")
        if all(backup.name != name for backup in backups):
            request_backup(context, service, name, BackupOrigin.OTHER)
            return
    if base := base_backup.name_if_due(context, service, backups):
        request_backup(context, service, base, BackupOrigin.SCHEDULED)
        return
    if retry := disks.name_backup_retry(context, service, backups):
        request_backup(context, service, retry, BackupOrigin.SCHEDULED)
        return
    wants_first = policy.schedule and is_first_backup_enabled()
    first = first_backup_due(service, backups) if wants_first else None
    at_limit = is_at_connection_limit(service) or service.status.storage_block is not None
    ready = service.status.phase is ServicePhase.READY or at_limit
    if first and utc_now() >= first and ready:
        name = derived_name(f"{service.name}-first", service.uid)
        request_backup(context, service, name, BackupOrigin.SCHEDULED)
        return
    if scheduler := context.driver_for(service).backup_schedule:
        started = scheduler.scheduled_backups(load_engine(context, service))
        for name in set(started) - {backup.name for backup in backups}:
            request_backup(context, service, name, BackupOrigin.SCHEDULED)
    if scheduler or policy.schedule is None:
        return
    # Only the latest slot counts, so a night spent switched off yields one backup.
    due = last_due(policy.schedule, utc_now())
    name = derived_name(f"{service.name}-{due:%Y%m%d-%H%M}", service.uid)
    if due > service.created_at and all(
        backup.name != name and backup.finished for backup in backups
    ):
        request_backup(context, service, name, BackupOrigin.SCHEDULED)


def _advance(
    context: ControllerContext, backup: ServiceBackup, service: ManagedService | None
) -> None:
    state = backup.status.backup
    if service is None or service.status.pins is None:
        _mark_failed(context, backup, "The service was deleted first.")
        return
    driver = context.driver_for(service)
    definition = driver.blueprint.operation(OperationType.BACKUP)
    minutes = definition.deadline_minutes if definition else 0
    if definition and utc_now() > backup.created_at + timedelta(minutes=minutes):
        _mark_failed(context, backup, f"The backup did not finish within {minutes} minutes.")
        return
    observed = not (service.deleting or service.retained)
    if observed and not service.status.is_true(ServiceCondition.CONNECTIVITY_READY):
        return
    if service.deleting and not (backup.spec.origin is BackupOrigin.FINAL or backup.temporary):
        _mark_failed(context, backup, "The service was deleted first.")
        return
    state.phase, state.started_at = BackupPhase.RUNNING, state.started_at or utc_now()
    context.store.save_status(backup, backup.status)
    try:
        disks.require_room(context, "The backup", "backups")
        result = driver.backups.back_up(load_engine(context, service), backup.spec.backup_name)
    except (DriverError, OSError) as error:
        _mark_failed(context, backup, str(error.strerror if isinstance(error, OSError) else error))
        return
    if result is None:
        return
    readings = driver.read_metrics(load_engine(context, service))
    in_memory = driver.blueprint.in_memory
    state.phase, state.completed_at = BackupPhase.COMPLETED, utc_now()
    state.id = result.id
    state.engine_major = result.engine_major
    state.size_bytes, state.incremental = result.size_bytes, result.is_incremental or None
    policy = get_backup_policy(service) or service.status.pins.plan.backup
    backup.status.recovery = BackupRecovery(
        family=service.status.pins.family,
        format=result.format,
        source=service.status.effective_configuration,
        unlogged_tables=result.unlogged_tables or service.status.unlogged_tables,
        storage_bytes=_max_member_value(readings.get("storage")),
        memory_bytes=_max_member_value(readings.get(in_memory.metric)) if in_memory else None,
        retain_until=state.completed_at + timedelta(days=policy.retention_days),
    )
    backup.status.store_copy = backup_copies.request_copy(context, backup)
    context.store.save_status(backup, backup.status)


def _max_member_value(reading: MetricReading | None) -> int | None:
    return int(max(reading.by_member.values())) if reading and reading.by_member else None


def _delete_files(context: ControllerContext, backup: ServiceBackup) -> bool:
    return context.plane.delete_backup(EngineId.from_backup(backup), backup.spec.backup_name)


def _mark_failed(context: ControllerContext, backup: ServiceBackup, message: str) -> None:
    # A store that cannot be cleaned must not keep the failure from being reported.
    with suppress(OSError, DriverError):
        if not _delete_files(context, backup):
            return
    state = backup.status.backup
    state.phase, state.completed_at, state.message = BackupPhase.FAILED, utc_now(), message
    context.store.save_status(backup, backup.status)


def _expire(context: ControllerContext, backup: ServiceBackup, *, early: bool) -> None:
    recovery = backup.status.recovery
    expired = recovery and (early or utc_now() >= recovery.retain_until)
    if backup.usable and recovery and expired and _delete_files(context, backup):
        recovery.removed_at, backup.status.store_copy = utc_now(), None
        context.store.save_status(backup, backup.status)
