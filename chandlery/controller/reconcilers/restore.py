"""Restores the data of a service that `RestoreToNew` created, before its engine first starts."""

from dataclasses import replace

from chandlery.contract.kinds import ManagedService, ServiceBackup
from chandlery.contract.kinds.service_status import ServiceCondition
from chandlery.contract.reasons import Reason
from chandlery.contract.rules.deletion import awaits_restored_data
from chandlery.contract.rules.recovery import invalid_source_error, require_usable_backup
from chandlery.contract.rules.restore_sizes import has_enough_memory
from chandlery.contract.rules.restores import RestorePoint
from chandlery.controller.cache import ObjectKey
from chandlery.controller.context import ControllerContext
from chandlery.controller.engine_secret import load_engine
from chandlery.controller.planes.interface import (
    BackupSource,
    DriverError,
    Observation,
    ensure_backup_files,
    ensure_release,
)
from chandlery.controller.reconcilers import archive, disks


def has_failed(service: ManagedService) -> bool:
    """Returns whether the restore failed. It is not retried: the same backup would fail again."""
    reconciled = service.status.condition(ServiceCondition.RECONCILED)
    return reconciled is not None and reconciled.reason == Reason.RESTORE_SOURCE_INVALID


def restore_initial_data(context: ControllerContext, service: ManagedService) -> Observation | None:
    """Takes the restore's next step. Returns None once the engine has its data.

    Raises `RefusedError` if the backup cannot be restored.
    """
    origin, running = service.spec.restore_from, service.status.effective_configuration
    if not (origin and running and awaits_restored_data(service)):
        return None
    driver = context.driver_for(service)
    if not ensure_release(driver, running.engine_version):
        return Observation(pending_message=f"Downloading {running.engine_version}.")
    records = context.store.list_by_key(
        ServiceBackup, ObjectKey(service.namespace, origin.service_ref.name)
    )
    wanted = (origin.service_uid, origin.backup_id)
    named = (item for item in records if (item.spec.service_uid, item.status.backup.id) == wanted)
    backup = require_usable_backup(next(named, None), "")
    engine = load_engine(context, service)
    if model := driver.blueprint.in_memory:
        # A full cache takes a little more than its limit when it is loaded, as after a restart.
        enough = has_enough_memory(RestorePoint(backup, None).source, running, model)
        engine = replace(engine, has_source_memory=enough)
    try:
        source, time = BackupSource.from_backup(backup), origin.target_time
        if not ensure_backup_files(context.plane, source):
            return Observation(pending_message=f"Fetching {backup.name} from the backup store.")
        disks.require_room(context, "The restore")
        archived = archive.ensure_archived_until(context, driver, backup, time)
        if archived and driver.backups.restore_data(engine, source, time, service.uid):
            running.data_id = service.uid
    except DriverError as error:
        driver.backups.discard_new_data(engine)
        raise invalid_source_error(str(error)) from error
    return Observation(pending_message=f"Restoring {backup.name}.")
