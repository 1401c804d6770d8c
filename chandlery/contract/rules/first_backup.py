"""A new service does not wait for its schedule, which could leave it a day without a backup."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from chandlery.contract.kinds import ManagedService, ServiceBackup

# Time for the first import and the first corrections, whose restarts would fail a backup.
FIRST_BACKUP_DELAY = timedelta(minutes=5)


def first_backup_due(service: ManagedService, backups: Iterable[ServiceBackup]) -> datetime | None:
    """None once any has been begun. An earlier service of the same name does not count."""
    if any(each.spec.service_uid == service.uid for each in backups):
        return None
    return service.created_at + FIRST_BACKUP_DELAY
