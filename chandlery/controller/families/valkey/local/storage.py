"""Says which of Valkey's files are data, and rewrites them to free deleted keys' space."""

import re
from collections.abc import Sequence
from typing import Any

from chandlery.controller.planes.local.storage_usage import FileKind, StorageProfile

_AOF_FOLDER = "appendonlydir"
_AOF_FILE = re.compile(r"appendonly\.aof\.(\d+)\.(base|incr)\.\w+")


def _list_replaced(names: Sequence[str]) -> list[str]:
    """Returns the parts of the append-only file that a rewrite has just replaced."""
    parts = sorted(filter(None, map(_AOF_FILE.fullmatch, names)), key=lambda part: int(part[1]))
    bases, increments = ([part[0] for part in parts if part[2] == k] for k in ("base", "incr"))
    return [*bases[:-1], *increments[:-1]] if len(bases) > 1 else []


def _classify(folder: tuple[str, ...], names: Sequence[str]) -> dict[str, FileKind]:
    """Counts the append-only file, or the snapshot of a server that has none."""
    unfinished = (name for name in names if name.startswith("temp-"))
    kinds = dict.fromkeys((*unfinished, *_list_replaced(names)), FileKind.WORKING)
    return kinds | ({"dump.rdb": FileKind.LOG} if _AOF_FOLDER in names else {})


PROFILE = StorageProfile(
    _classify,
    cleanup_steps=(
        "Remove keys with `DEL`, `UNLINK` or `FLUSHDB`, or parts of them with commands such as"
        " `HDEL`, `LTRIM` and `XTRIM`.",
        "The files are then rewritten for you, which frees the space.",
    ),
    sessions_keep_rights=False,
)


def rewrite_files(client: Any, free_bytes: int) -> None:
    """Starts rewriting one file that holds outdated writes, if the disk has room for the copy."""
    info = client.info()
    is_busy = info["aof_rewrite_in_progress"] or info["rdb_bgsave_in_progress"]
    # After a failed snapshot the server would refuse even `DEL`.
    if is_busy or info["used_memory_dataset"] > free_bytes // 2:
        return
    if info.get("aof_current_size", 0) > info.get("aof_base_size", 0):
        client.bgrewriteaof()
    elif info["rdb_changes_since_last_save"]:
        client.bgsave()
