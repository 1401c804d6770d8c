"""Finds what a lost engine can be rebuilt from, and orders that by how little it loses."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from chandlery.contract.kinds import ServiceBackup
from chandlery.contract.kinds.backup import BackupPhase
from chandlery.contract.meta import Metadata, utc_now
from chandlery.controller.cache import ObjectKey
from chandlery.controller.context import ControllerContext
from chandlery.controller.planes.interface import BackupSource, Driver, EngineId
from chandlery.controller.planes.recovery_log import Attempt, Rebuild, RecoveryLog

# Damaged WAL fails a replay from every backup alike, and each attempt copies all the data.
_MAX_REPLAYED_BACKUPS = 3
_STEPS_BACK = (timedelta(minutes=2), timedelta(minutes=15), timedelta(hours=2))


def format_time(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"


def update_records(
    context: ControllerContext, log: RecoveryLog, rebuild: Rebuild
) -> list[ServiceBackup]:
    """Makes the engine's ServiceBackups agree with its files. Returns those that are whole."""
    engine, recovery = rebuild.engine, log.load()
    stored = (ServiceBackup.parse(manifest) for manifest in rebuild.stored_records.values())
    for backup in sorted((backup for backup in stored if backup.usable), key=_completed_at):
        if EngineId.from_backup(backup) == engine:
            _adopt(context, backup)
    whole = []
    for backup in context.store.list_by_key(ServiceBackup, _key(engine)):
        if backup.spec.service_uid != engine.uid or backup.deleting:
            continue
        state, kept = backup.status.backup, backup.status.recovery
        if not backup.finished:
            state.phase, state.completed_at = BackupPhase.FAILED, utc_now()
            state.message = "The installation was recovered from a moment before it finished."
        elif backup.usable and log.has_backup_files(engine, backup.spec.backup_name):
            whole.append(backup)
        elif backup.usable and kept:
            if (note := f"The backup {backup.name} is missing.") not in rebuild.notes:
                rebuild.notes.append(note)
            # Otherwise the store may still hold it, and would be told to delete it.
            if recovery and recovery.from_store and not rebuild.fetch_problems:
                kept.removed_at = utc_now()
        context.store.save_status(backup, backup.status)
    return whole


def _adopt(context: ControllerContext, stored: ServiceBackup) -> None:
    """Records a backup that the installation's state does not know, or takes for expired."""
    record = context.store.get_backup(_key(EngineId.from_backup(stored)), stored.name)
    if record is None:
        kept = stored.metadata.model_dump(
            include={"name", "namespace", "labels", "annotations", "finalizers"}
        )
        record = context.store.create(ServiceBackup(metadata=Metadata(**kept), spec=stored.spec))
    if not record.usable:
        context.store.save_status(record, stored.status)


def list_attempts(driver: Driver, backups: Sequence[ServiceBackup]) -> list[Attempt]:
    """Lists the ways to restore these backups, starting with the one that reaches furthest."""
    newest_first = sorted(backups, key=_completed_at, reverse=True)
    replayed = newest_first[:_MAX_REPLAYED_BACKUPS] if driver.archive else []
    sources = [BackupSource.from_backup(backup) for backup in replayed]
    windows = driver.archive.recovery_windows(sources) if driver.archive else {}
    attempts = []
    for backup, source in zip(replayed, sources, strict=True):
        window, completed_at = windows[source], _completed_at(backup)
        if window.latest is None:
            continue
        # No commit is later than this, so the replay runs to the archive's end.
        beyond = max(window.latest, utc_now()) + timedelta(days=1)
        attempts.append(
            Attempt(backup.name, beyond, max(window.latest, completed_at), window.problem)
        )
        if backup is replayed[0]:
            earlier = (window.latest - step for step in _STEPS_BACK)
            attempts += [Attempt(backup.name, at, at) for at in earlier if at > completed_at]
    # A backup is certain to hold only what was committed before it began.
    attempts += [
        Attempt(backup.name, None, backup.status.backup.started_at or _completed_at(backup))
        for backup in newest_first
    ]
    return sorted(attempts, key=lambda attempt: attempt.reaches, reverse=True)


def _completed_at(backup: ServiceBackup) -> datetime:
    assert backup.status.backup.completed_at is not None
    return backup.status.backup.completed_at


def _key(engine: EngineId) -> ObjectKey:
    return ObjectKey(engine.namespace, engine.name)
