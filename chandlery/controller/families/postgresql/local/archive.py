"""The archive of WAL, which carries a backup forward to any later moment."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from chandlery.adapters.files import make_folder
from chandlery.contract.rules.entitlements import backup_policy
from chandlery.controller.families.postgresql.local.layout import Layout
from chandlery.controller.families.postgresql.wal import number_of, reach_from
from chandlery.controller.planes.interface import EngineId, Reach, Source
from chandlery.controller.planes.local.plane import LocalPlane, remove_tree

_DESTINATION = "archive-to"
# Every member runs it, so that losing the primary leaves no gap: the first to get there wins.
# A segment keeps its own time, by which all its commits were made.
_SCRIPT = """set -eu
[ -e "$1" ] || exit 0
to="$(cat "$1")/$3.gz"
[ ! -e "$to" ] || exit 0
draft=$(mktemp "${to%/*}/.XXXXXXXX")
trap 'rm -f "$draft"' EXIT
gzip -1 <"$2" >"$draft"
touch -r "$2" "$draft"
sync "$draft"
mv "$draft" "$to"
sync "${to%/*}"
"""


def folder_of(plane: LocalPlane, engine: EngineId, data_id: str) -> Path:
    return plane.archive_folder(engine) / (data_id or "first")


def command(layout: Layout) -> str:
    words = ["sh", layout.write_config("archive.sh", _SCRIPT), layout.config_folder / _DESTINATION]
    return shlex.join(map(str, words)).replace("%", "%%") + " %p %f"


def direct(layout: Layout) -> None:
    """The script reads where to write each time, so turning it on or off needs no restart."""
    engine = layout.engine
    if backup_policy(engine.plan, engine.configuration.parameters) is None:
        stop(layout)
        return
    folder = folder_of(layout.plane, engine.id, engine.configuration.data_id)
    with suppress(OSError):  # Then archiving fails, which is reported.
        make_folder(folder, owner=layout.plane.account)
    layout.write_config(_DESTINATION, str(folder))


def stop(layout: Layout) -> None:
    (layout.config_folder / _DESTINATION).unlink(missing_ok=True)


def _first_needed(plane: LocalPlane, source: Source) -> int | None:
    with suppress(OSError):
        label = (plane.backup_path(source.engine, source.name) / "backup_label").read_text("utf-8")
        return number_of(label.partition("(file ")[2])
    return None


def _segments(folder: Path) -> dict[int, str]:
    whole = (each.stem for each in sorted(folder.glob("*.gz")) if each.name.count(".") == 1)
    return {number: each for each in whole if (number := number_of(each)) is not None}


def reaches(plane: LocalPlane, sources: Sequence[Source]) -> dict[Source, Reach]:
    folders = {each: folder_of(plane, each.engine, each.data_id) for each in sources}
    listed = {folder: _segments(folder) for folder in set(folders.values())}
    return {
        source: _reach(folder, listed[folder], _first_needed(plane, source))
        for source, folder in folders.items()
    }


def _reach(folder: Path, segments: dict[int, str], first: int | None) -> Reach:
    def time_of(name: str) -> datetime:
        return datetime.fromtimestamp(int((folder / f"{name}.gz").stat().st_mtime), UTC)

    return Reach(None, complete=False) if first is None else reach_from(first, segments, time_of)


def prune(
    plane: LocalPlane, engine: EngineId, needed: Sequence[Source], growing: str | None
) -> None:
    root = plane.archive_folder(engine)
    for folder in root.glob("*/"):
        firsts = [
            _first_needed(plane, each)
            for each in needed
            if folder_of(plane, engine, each.data_id) == folder
        ]
        if not firsts and (growing is None or folder != folder_of(plane, engine, growing)):
            remove_tree(folder)
            continue
        # A backup that cannot be read just now keeps all of it.
        keep_from = min((each or 0 for each in firsts), default=None)
        for file in folder.glob("*.gz"):
            if (number := number_of(file.name)) is not None and (
                keep_from is None or number < keep_from
            ):
                file.unlink()
    with suppress(OSError):  # Not empty, or not there.
        root.rmdir()
