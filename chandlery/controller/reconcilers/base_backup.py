"""Asks at once for the backup without which an engine's archive could not be recovered from."""

from collections.abc import Sequence
from datetime import timedelta

from chandlery.adapters.environment import is_first_backup_enabled
from chandlery.contract.kinds import (
    ManagedService,
    ServiceBackup,
    ServiceDataPlane,
    ServiceOperation,
)
from chandlery.contract.meta import utc_now
from chandlery.contract.names import derived_name
from chandlery.controller.cache import ObjectKey
from chandlery.controller.context import ControllerContext
from chandlery.controller.planes.interface import BackupSource
from chandlery.controller.planes.recovery_log import DATA_ID_PREFIX

# After the last of these, it is left to the schedule.
_RETRY_DELAYS = tuple(timedelta(minutes=minutes) for minutes in (1, 5, 30, 120))


def name_if_due(
    context: ControllerContext, service: ManagedService, backups: Sequence[ServiceBackup]
) -> str | None:
    """Names a backup for recovered data, or for any data once the plane has a backup store."""
    running = service.status.effective_configuration
    assert running is not None
    own = [backup for backup in backups if backup.spec.service_uid == service.uid]
    if not context.driver_for(service).archive or any(
        not backup.finished
        or (backup.usable and BackupSource.from_backup(backup).data_id == running.data_id)
        for backup in own
    ):
        return None
    wanted = running.data_id.startswith(DATA_ID_PREFIX) or (
        _has_store(context) and is_first_backup_enabled()
    )
    if not wanted or service.status.applied_revision != running.revision:
        return None
    operations = context.store.list_by_key(ServiceOperation, ObjectKey.for_object(service))
    if any(operation.started and not operation.finished for operation in operations):
        return None
    ended = {backup.name: backup.status.backup.completed_at for backup in own}
    for number, delay in enumerate((*_RETRY_DELAYS, None)):
        name = derived_name(f"{service.name}-base", f"{service.uid}/{running.data_id}/{number}")
        if (ended_at := ended.get(name)) is None:
            return name
        if delay is None or utc_now() < ended_at + delay:
            break
    return None


def _has_store(context: ControllerContext) -> bool:
    plane = context.store.get_all_readonly(ServiceDataPlane).get(context.plane.name)
    return bool(plane and plane.spec.local and plane.spec.local.backup_store)
