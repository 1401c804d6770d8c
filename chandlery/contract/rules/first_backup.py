"""Times a new service's first backup, since waiting for its schedule could take a day."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from chandlery.contract.kinds import ManagedService, ServiceBackup

# Time for the first import and the first corrections, whose restarts would fail a backup.
FIRST_BACKUP_DELAY = timedelta(minutes=5)


def first_backup_due(service: ManagedService, backups: Iterable[ServiceBackup]) -> datetime | None:
    """Returns when the first backup is due, or None once the service, by UID, has any."""
    if any(backup.spec.service_uid == service.uid for backup in backups):
        return None
    return service.created_at + FIRST_BACKUP_DELAY
