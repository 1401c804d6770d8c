"""Updates each backup's recovery window, and prunes the archive to what the backups need."""

from collections.abc import Sequence
from contextlib import nullcontext
from datetime import datetime, timedelta

from chandlery.contract.kinds import ManagedService, ServiceBackup, ServiceOperation
from chandlery.contract.kinds.backup import RecoveryWindowStatus
from chandlery.contract.kinds.common import OperationType
from chandlery.contract.kinds.service_status import ServiceCondition
from chandlery.contract.rules.entitlements import backup_policy
from chandlery.controller.cache import ObjectKey
from chandlery.controller.context import ControllerContext
from chandlery.controller.engine_secret import get_engine_id, load_engine
from chandlery.controller.planes.interface import (
    NO_RECOVERY_WINDOW,
    BackupCleanup,
    BackupSource,
    Driver,
    DriverError,
    EngineId,
    get_recovery_window,
)

ARCHIVING_KEY, ARCHIVING_FAILING = "backup.archiving", "failing"
_RESTORE_TYPES = (OperationType.RESTORE_TO_NEW, OperationType.RESTORE_IN_PLACE)


def is_in_use(context: ControllerContext, key: ObjectKey) -> bool:
    """Returns whether a restore, drill or copy is running, during which nothing may be pruned."""
    if context.recovery and context.recovery.are_backups_held():
        return True
    service = context.store.get_service(key)
    drill = service.status.last_drill if service and not service.deleting else None
    operations = context.store.list_by_key(ServiceOperation, key)
    return (drill is not None and drill.completed_at is None) or any(
        op.spec.type in _RESTORE_TYPES and op.started and not op.finished for op in operations
    )


def reconcile(context: ControllerContext, key: ObjectKey, service: ManagedService | None) -> None:
    backups = [
        backup
        for backup in context.store.list_by_key(ServiceBackup, key)
        if backup.spec.data_plane == context.plane.name
    ]
    live = service if service and service.placed and context.runs_engine_of(service) else None
    families = {
        EngineId.from_backup(backup): backup.status.recovery.family
        for backup in backups
        if backup.status.recovery
    }
    if live and live.status.pins:
        families[get_engine_id(live)] = live.status.pins.family
    for engine, family in families.items():
        driver = context.plane.drivers[family]
        owner = live if live and live.uid == engine.uid else None
        engine_backups = [
            backup
            for backup in backups
            if backup.spec.service_uid == engine.uid and not backup.deleting
        ]
        usable = [backup for backup in engine_backups if backup.usable]
        _update_recovery_windows(context, driver, usable, owner)
        if (
            driver.backup_cleanup
            and all(backup.finished for backup in engine_backups)
            and not is_in_use(context, key)
            and not (owner and owner.frozen)
        ):
            running = owner.status.effective_configuration if owner else None
            needed = [BackupSource.from_backup(backup) for backup in usable]
            live_data_id = running.data_id if running else None
            _prune(context, driver.backup_cleanup, engine, needed, live_data_id)


def prune_for_deleted_service(context: ControllerContext, service: ManagedService) -> None:
    """Prunes a deleted service's archive now, since afterwards only its backups refer to it."""
    backups = context.store.list_by_key(ServiceBackup, ObjectKey.for_object(service))
    needed = [
        BackupSource.from_backup(backup)
        for backup in backups
        if backup.spec.service_uid == service.uid and backup.usable and not backup.deleting
    ]
    if cleanup := context.driver_for(service).backup_cleanup:
        _prune(context, cleanup, get_engine_id(service), needed, None)


def _prune(
    context: ControllerContext,
    cleanup: BackupCleanup,
    engine: EngineId,
    needed: Sequence[BackupSource],
    live_data_id: str | None,
) -> None:
    copies, is_unneeded = context.plane.backup_copies, not needed and live_data_id is None
    with copies.pruning_archive(engine, entirely=is_unneeded) if copies else nullcontext():
        cleanup.prune(engine, needed, live_data_id)


def _update_recovery_windows(
    context: ControllerContext,
    driver: Driver,
    backups: Sequence[ServiceBackup],
    service: ManagedService | None,
) -> None:
    sources = [BackupSource.from_backup(backup) for backup in backups]
    windows = driver.archive.recovery_windows(sources) if driver.archive else {}
    for backup, source in zip(backups, sources, strict=True):
        state = backup.status.backup
        assert state.completed_at is not None
        archived, before = windows.get(source, NO_RECOVERY_WINDOW), state.recovery_window
        window = RecoveryWindowStatus(
            # Its time is rounded down.
            earliest=state.completed_at + timedelta(seconds=1),
            latest=max(archived.latest or state.completed_at, state.completed_at),
            open=archived.complete and _archived_data_id(service) == source.data_id,
        )
        # An open window reaches the present anyway, so only the newest follows the archive.
        if backup is backups[-1] or not (before and before.open and window.open):
            state.recovery_window = window
            context.store.save_status(backup, backup.status)


def _archived_data_id(service: ManagedService | None) -> str | None:
    if service is None or service.deleting or service.status.pins is None:
        return None
    status, running = service.status, service.status.effective_configuration
    healthy = status.engine_details.get(ARCHIVING_KEY) != ARCHIVING_FAILING
    enabled = healthy and running and backup_policy(service.status.pins.plan, running.parameters)
    serving = status.is_true(ServiceCondition.CONNECTIVITY_READY)
    return running.data_id if running and enabled and serving else None


def ensure_archived_until(
    context: ControllerContext, driver: Driver, backup: ServiceBackup, target_time: datetime | None
) -> bool:
    """Returns whether the archive has every commit up to the target time. If not, flushes it."""
    source = BackupSource.from_backup(backup)
    latest = get_recovery_window(driver.archive, source).latest
    if target_time is None or (latest and latest >= target_time):
        return True
    if request_flush(context, driver, source):
        return False
    raise DriverError("The archive stopped before it reached the target time.")


def request_flush(context: ControllerContext, driver: Driver, source: BackupSource) -> bool:
    """Asks a backup's service to archive all that it has. False if it no longer archives there."""
    service = context.store.get(ManagedService, source.engine.name, source.engine.namespace)
    if (
        driver.archive
        and service
        and service.uid == source.engine.uid
        and _archived_data_id(service) == source.data_id
    ):
        driver.archive.archive_now(load_engine(context, service))
        return True
    return False
