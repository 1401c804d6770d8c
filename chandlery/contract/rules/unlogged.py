"""Which unlogged tables an operation leaves empty. Their rows reach no replica and no backup."""

from collections.abc import Sequence

from chandlery.contract.kinds import ManagedService, ServiceBackup
from chandlery.contract.kinds.blueprint import Impact, UnloggedEffect
from chandlery.contract.kinds.service_status import UnloggedTables
from chandlery.contract.rules.restores import RestorePoint

_WARNINGS = {
    UnloggedEffect.EMPTIED: "These unlogged tables lose all their rows: {}.",
    UnloggedEffect.EMPTIED_IF_PRIMARY_MOVES: (
        "If the primary moves, these unlogged tables lose all their rows: {}."
    ),
    UnloggedEffect.NOT_BACKED_UP: "The backup will hold no rows of these unlogged tables: {}.",
    UnloggedEffect.RESTORED_EMPTY: "These unlogged tables are restored without their rows: {}.",
}
_NOT_RECORDED = "If the backup has unlogged tables, they are restored without their rows."


def merge_tables(*lists: UnloggedTables | None) -> UnloggedTables | None:
    """Returns the tables of all the lists, or None if none of them is known."""
    known = [tables for tables in lists if tables is not None]
    if not known:
        return None
    names = list(dict.fromkeys(name for tables in known for name in tables.names))
    count = max(len(names), *(tables.count for tables in known))
    return UnloggedTables(names=names[: UnloggedTables.MAX_NAMES], count=count)


def tables_in_backup(backup: ServiceBackup) -> UnloggedTables | None:
    return backup.status.recovery.unlogged_tables if backup.status.recovery else None


def tables_at_restore_point(
    point: RestorePoint, backups: Sequence[ServiceBackup], source: ManagedService | None
) -> UnloggedTables | None:
    """Returns a restore's tables. A time after its backup may include those created later."""
    recorded, uid = tables_in_backup(point.backup), point.backup.spec.service_uid
    if point.target_time is None:
        return recorded
    later = [
        tables_in_backup(backup)
        for backup in backups
        if backup.spec.service_uid == uid and backup.created_at > point.backup.created_at
    ]
    now = source.status.unlogged_tables if source and source.uid == uid else None
    tables = merge_tables(recorded, *later, now)
    return tables if tables and tables.count else recorded


def format_warning(effect: UnloggedEffect | None, tables: UnloggedTables | None) -> str:
    """Returns the sentence that names the tables beforehand, or nothing if there are none."""
    if effect is UnloggedEffect.RESTORED_EMPTY and tables is None:
        return _NOT_RECORDED
    return _WARNINGS[effect].format(tables) if effect and tables and tables.count else ""


def backup_warning(service: ManagedService) -> str:
    """Returns the sentence that names the tables whose rows a backup would lack, or nothing."""
    return format_warning(UnloggedEffect.NOT_BACKED_UP, service.status.unlogged_tables)


def add_tables_to_impact(impact: Impact, tables: UnloggedTables | None, members: int) -> Impact:
    """Returns the impact with the tables named in its `data_loss`."""
    if impact.unlogged_tables is UnloggedEffect.EMPTIED_IF_PRIMARY_MOVES and members == 1:
        return impact
    loss = f"{impact.data_loss} {format_warning(impact.unlogged_tables, tables)}".strip()
    return impact.model_copy(update={"data_loss": loss})
