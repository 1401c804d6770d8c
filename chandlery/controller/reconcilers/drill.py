"""Runs drills: restores the newest backup into a scratch instance, checks it and deletes it.

An engine that has an archive replays it to its end.
"""

from dataclasses import replace
from datetime import datetime, timedelta

from chandlery.contract.errors import RefusedError
from chandlery.contract.kinds import ManagedService, ServiceBackup
from chandlery.contract.kinds.service_status import Drill, ServiceCondition
from chandlery.contract.meta import utc_now
from chandlery.contract.names import Annotation
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.recovery import require_usable_backup
from chandlery.contract.rules.restores import RestorePoint
from chandlery.contract.rules.schedules import last_due
from chandlery.controller.cache import ObjectKey
from chandlery.controller.context import REQUEUE_SOON, ControllerContext
from chandlery.controller.engine_secret import load_engine
from chandlery.controller.planes.interface import (
    BackupSource,
    Driver,
    DriverError,
    RecoveryWindow,
    ensure_backup_files,
    ensure_release,
    get_recovery_window,
)
from chandlery.controller.reconcilers import archive, disks

_DRILL_TIMEOUT_HOURS = 12
_ARCHIVE_TIMEOUT = timedelta(minutes=5)


def reconcile(context: ControllerContext, service: ManagedService) -> float | None:
    if service.deleting or not service.status.last_backup:
        return None
    status, requested = service.status, Annotation.DRILL in service.metadata.annotations
    if status.last_drill is None or status.last_drill.completed_at:
        if not (requested or is_drill_due(service, utc_now())):
            return None
        status.last_drill = Drill(backup=service.status.last_backup.name, started_at=utc_now())
        context.store.save_status(service, status)
    if requested:
        context.store.remove_annotation(service, Annotation.DRILL)
    _advance(context, service, status.last_drill)
    return REQUEUE_SOON


def _advance(context: ControllerContext, service: ManagedService, drill: Drill) -> None:
    driver, engine = context.driver_for(service), load_engine(context, service)
    record = context.store.get_backup(ObjectKey.for_object(service), drill.backup)
    try:
        backup = require_usable_backup(record, "")
        release = RestorePoint(backup, None).release
        configuration = engine.configuration.model_copy(update={"engine_version": release})
        scratch = replace(engine, configuration=configuration)
        if utc_now() - drill.started_at > timedelta(hours=_DRILL_TIMEOUT_HOURS):
            raise DriverError(f"The restore did not finish within {_DRILL_TIMEOUT_HOURS} hours.")
        source = BackupSource.from_backup(backup)
        if not (ensure_release(driver, release) and ensure_backup_files(context.plane, source)):
            return
        disks.require_room(context, "The restore")
        window = _poll_recovery_window(context, driver, backup, drill)
        if window is None or not driver.backups.run_drill(scratch, source):
            return
        failure = ""
        replayed = " Its archive was replayed to the end." if window.last_file else ""
    except (DriverError, RefusedError) as error:
        failure = f"The drill of {drill.backup} failed. {error}"
    if not driver.backups.clean_up_drill(engine):
        return
    drill.completed_at = utc_now()
    if failure:
        service.set_condition(ServiceCondition.RESTORE_PROVEN, False, Reason.DRILL_FAILED, failure)
    else:
        service.status.last_proven = drill
        message = f"{drill.backup} was restored and checked in {drill.seconds} s.{replayed}"
        service.set_condition(ServiceCondition.RESTORE_PROVEN, True, Reason.DRILL_PASSED, message)
    context.store.save_status(service, service.status)


def _poll_recovery_window(
    context: ControllerContext, driver: Driver, backup: ServiceBackup, drill: Drill
) -> RecoveryWindow | None:
    """Returns None until the archive has grown past the drill's start. Raises if it has a gap.

    Segments that were lost from the archive's end show as a gap only once a newer one arrives.
    """
    source = BackupSource.from_backup(backup)
    window = get_recovery_window(driver.archive, source)
    if window.problem:
        raise DriverError(f"{window.problem} Later moments cannot be recovered until a new backup.")
    behind = window.complete and not (window.latest and window.latest >= drill.started_at)
    if not (behind and archive.request_flush(context, driver, source)):
        return window
    if utc_now() - drill.started_at > _ARCHIVE_TIMEOUT and not window.last_file:
        raise DriverError("Nothing has reached the archive since the backup.")
    return window if utc_now() - drill.started_at > _ARCHIVE_TIMEOUT else None


def is_drill_due(service: ManagedService, now: datetime) -> bool:
    """Checks only the schedule's latest slot, so that a night of downtime yields one drill."""
    pins, last = service.status.pins, service.status.last_drill
    schedule = pins.plan.backup.drill_schedule if pins else None
    since = last.started_at if last else service.created_at
    return schedule is not None and last_due(schedule, now) > since
