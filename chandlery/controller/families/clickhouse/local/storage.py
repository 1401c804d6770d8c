"""Says which of ClickHouse's files are data, and frees those that tenants cannot."""

import re
from collections.abc import Iterator, Sequence

from chandlery.controller.families.clickhouse.local.snapshots import FREEZE_NAME
from chandlery.controller.planes.local.layout import EngineLayout
from chandlery.controller.planes.local.plane import remove_tree
from chandlery.controller.planes.local.storage_usage import FileKind, StorageProfile

# A partition, a range of blocks, a level, and perhaps a mutation.
_PART_NAME = re.compile(r"([^_]+)_(\d+)_(\d+)_(\d+)(?:_(\d+))?")
_TABLE_DEPTH = 4
_BACKUP_FOLDERS = {(): ("snapshot", "backups"), ("data", "shadow"): (FREEZE_NAME,)}


def _classify(folder: tuple[str, ...], names: Sequence[str]) -> dict[str, FileKind]:
    working: Sequence[str] = _BACKUP_FOLDERS.get(folder, ())
    if len(folder) == _TABLE_DEPTH and folder[1] in ("data", "store"):
        working = [*(name for name in names if name.startswith("tmp_")), *_list_replaced(names)]
    return dict.fromkeys(working, FileKind.WORKING)


def _list_replaced(names: Sequence[str]) -> Iterator[str]:
    """Yields the parts that a merge or a mutation has replaced. They stay for eight minutes."""
    parts = sorted(
        (match[1], int(match[2]), -int(match[3]), -int(match[4]), -int(match[5] or 0), match[0])
        for match in filter(None, map(_PART_NAME.fullmatch, names))
    )
    covered: dict[str, int] = {}
    for partition, _, negated_last, _, _, name in parts:
        if -negated_last <= covered.get(partition, -1):
            yield name
        else:
            covered[partition] = -negated_last


PROFILE = StorageProfile(
    _classify,
    cleanup_steps=(
        "Stop what writes to the service, start a clean-up, and connect as the owner.",
        "`DROP TABLE`, `TRUNCATE TABLE` and `ALTER TABLE name DROP PARTITION` free their space.",
        "`ALTER TABLE name DELETE WHERE` frees it once the mutation has finished.",
    ),
)


def remove_frozen_parts(layout: EngineLayout) -> None:
    """Removes what a tenant's `FREEZE` has left. Tenants can neither read nor remove it."""
    shadow = layout.data_folder() / "shadow"
    if shadow.is_dir() and shadow.resolve().is_relative_to(layout.member_folder(1).resolve()):
        for frozen in shadow.iterdir():
            if frozen.name != FREEZE_NAME and frozen.is_dir() and not frozen.is_symlink():
                remove_tree(frozen)
