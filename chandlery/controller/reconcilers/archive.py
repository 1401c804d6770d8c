"""Keeps each backup's recovery window true, and the archive to what the backups need."""

from collections.abc import Sequence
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
    BackupSource,
    Driver,
    DriverError,
    EngineId,
    get_recovery_window,
)

ARCHIVING_KEY, ARCHIVING_FAILING = "backup.archiving", "failing"
_RESTORE_TYPES = (OperationType.RESTORE_TO_NEW, OperationType.RESTORE_IN_PLACE)


def is_in_use(context: ControllerContext, key: ObjectKey) -> bool:
    """While a restore or drill of this service runs, none of its backups or archive is removed."""
    service = context.store.get_service(key)
    drill = service.status.last_drill if service and not service.deleting else None
    operations = context.store.list_by_key(ServiceOperation, key)
    return (drill is not None and drill.completed_at is None) or any(
        each.spec.type in _RESTORE_TYPES and each.started and not each.finished
        for each in operations
    )


def reconcile(context: ControllerContext, key: ObjectKey, service: ManagedService | None) -> None:
    backups = [
        each
        for each in context.store.list_by_key(ServiceBackup, key)
        if each.spec.data_plane == context.plane.name
    ]
    live = service if service and service.placed and context.runs_engine_of(service) else None
    families = {
        EngineId.from_backup(each): each.status.recovery.family
        for each in backups
        if each.status.recovery
    }
    if live and live.status.pins:
        families[get_engine_id(live)] = live.status.pins.family
    for engine, family in families.items():
        driver, own = (
            context.plane.drivers[family],
            live if live and live.uid == engine.uid else None,
        )
        theirs = [
            each for each in backups if each.spec.service_uid == engine.uid and not each.deleting
        ]
        usable = [each for each in theirs if each.usable]
        _update_recovery_windows(context, driver, usable, own)
        if (
            driver.backup_cleanup
            and all(each.finished for each in theirs)
            and not is_in_use(context, key)
            and not (own and own.frozen)
        ):
            running = own.status.effective_configuration if own else None
            driver.backup_cleanup.prune(
                engine,
                [BackupSource.from_backup(each) for each in usable],
                running.data_id if running else None,
            )


def prune_for_deleted_service(context: ControllerContext, service: ManagedService) -> None:
    """Its engine no longer archives. Once the service is gone, only its backups would lead here."""
    own = context.store.list_by_key(ServiceBackup, ObjectKey.for_object(service))
    needed = [
        BackupSource.from_backup(each)
        for each in own
        if each.spec.service_uid == service.uid and each.usable and not each.deleting
    ]
    if cleanup := context.driver_for(service).backup_cleanup:
        cleanup.prune(get_engine_id(service), needed, None)


def _update_recovery_windows(
    context: ControllerContext,
    driver: Driver,
    backups: Sequence[ServiceBackup],
    service: ManagedService | None,
) -> None:
    sources = [BackupSource.from_backup(backup) for backup in backups]
    windows = driver.archive.recovery_windows(sources) if driver.archive else {}
    for backup in backups:
        source, state = BackupSource.from_backup(backup), backup.status.backup
        assert state.completed_at is not None
        reach, before = windows.get(source, NO_RECOVERY_WINDOW), state.recovery_window
        window = RecoveryWindowStatus(
            # Its time is rounded down.
            earliest=state.completed_at + timedelta(seconds=1),
            latest=max(reach.latest or state.completed_at, state.completed_at),
            open=reach.complete and _archived_data_id(service) == source.data_id,
        )
        # An open window reaches the present anyway, so only the newest follows the archive.
        if backup is backups[-1] or not (before and before.open and window.open):
            state.recovery_window = window
            context.store.save_status(backup, backup.status)


def _archived_data_id(service: ManagedService | None) -> str | None:
    if service is None or service.deleting or service.status.pins is None:
        return None
    status, running = service.status, service.status.effective_configuration
    works = status.engine_details.get(ARCHIVING_KEY) != ARCHIVING_FAILING
    on = works and running and backup_policy(service.status.pins.plan, running.parameters)
    return (
        running.data_id
        if running and on and status.is_true(ServiceCondition.CONNECTIVITY_READY)
        else None
    )


def ensure_archived_until(
    context: ControllerContext, driver: Driver, backup: ServiceBackup, moment: datetime | None
) -> bool:
    """Whether the archive holds every commit up to the moment. If not, its service is hurried."""
    source = BackupSource.from_backup(backup)
    latest = get_recovery_window(driver.archive, source).latest
    if moment is None or (latest and latest >= moment):
        return True
    if request_flush(context, driver, source):
        return False
    raise DriverError("The archive stopped before it reached that moment.")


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
