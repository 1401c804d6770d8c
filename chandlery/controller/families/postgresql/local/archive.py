"""Manages the WAL archive, which point-in-time recovery replays on top of a backup."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from chandlery.contract.rules.entitlements import backup_policy
from chandlery.controller.families.postgresql.local.layout import PostgresqlLayout
from chandlery.controller.families.postgresql.wal import compute_recovery_window, segment_number
from chandlery.controller.planes.interface import BackupSource, EngineId, RecoveryWindow
from chandlery.controller.planes.local.plane import LocalPlane, remove_tree

_DESTINATION_FILE = "archive-to"
# Every member runs it, so that losing the primary leaves no gap: the first to get there wins.
# A segment keeps its own time, by which all its commits were made.
_ARCHIVE_SCRIPT = """set -eu
[ -e "$1" ] || exit 0
target="$(cat "$1")/$3.gz"
[ ! -e "$target" ] || exit 0
partial=$(mktemp "${target%/*}/.XXXXXXXX")
trap 'rm -f "$partial"' EXIT
gzip -1 <"$2" >"$partial"
touch -r "$2" "$partial"
sync "$partial"
mv "$partial" "$target"
sync "${target%/*}"
"""


def archive_folder(plane: LocalPlane, engine: EngineId, data_id: str) -> Path:
    return plane.archive_folder(engine) / (data_id or "first")


def prepare_archive_command(layout: PostgresqlLayout) -> str:
    command = [
        "sh",
        layout.write_config("archive.sh", _ARCHIVE_SCRIPT),
        layout.config_folder / _DESTINATION_FILE,
    ]
    return shlex.join(map(str, command)).replace("%", "%%") + " %p %f"


def configure_destination(layout: PostgresqlLayout) -> None:
    """Writes the archive's path where the script reads it each time, so no restart is needed."""
    engine = layout.engine
    if backup_policy(engine.plan, engine.configuration.parameters) is None:
        stop(layout)
        return
    folder = archive_folder(layout.plane, engine.id, engine.configuration.data_id)
    with suppress(OSError):  # Then archiving fails, which is reported.
        layout.make_engine_folder(folder)
    layout.write_config(_DESTINATION_FILE, str(folder))


def stop(layout: PostgresqlLayout) -> None:
    (layout.config_folder / _DESTINATION_FILE).unlink(missing_ok=True)


def _first_needed_segment(plane: LocalPlane, source: BackupSource) -> int | None:
    with suppress(OSError):
        label = (plane.backup_path(source.engine, source.name) / "backup_label").read_text("utf-8")
        return segment_number(label.partition("(file ")[2])
    return None


def _list_segments(folder: Path) -> dict[int, str]:
    complete = (file.stem for file in sorted(folder.glob("*.gz")) if file.name.count(".") == 1)
    return {number: name for name in complete if (number := segment_number(name)) is not None}


def recovery_windows(
    plane: LocalPlane, sources: Sequence[BackupSource]
) -> dict[BackupSource, RecoveryWindow]:
    folders = {source: archive_folder(plane, source.engine, source.data_id) for source in sources}
    segments = {folder: _list_segments(folder) for folder in set(folders.values())}
    return {
        source: _recovery_window(folder, segments[folder], _first_needed_segment(plane, source))
        for source, folder in folders.items()
    }


def _recovery_window(folder: Path, segments: dict[int, str], first: int | None) -> RecoveryWindow:
    def time_of(name: str) -> datetime:
        return datetime.fromtimestamp(int((folder / f"{name}.gz").stat().st_mtime), UTC)

    if first is None:
        return RecoveryWindow(None, complete=False)
    return compute_recovery_window(first, segments, time_of)


def prune(
    plane: LocalPlane, engine: EngineId, needed: Sequence[BackupSource], live_data_id: str | None
) -> None:
    root = plane.archive_folder(engine)
    for folder in root.glob("*/"):
        firsts = [
            _first_needed_segment(plane, source)
            for source in needed
            if archive_folder(plane, engine, source.data_id) == folder
        ]
        if not firsts and (
            live_data_id is None or folder != archive_folder(plane, engine, live_data_id)
        ):
            remove_tree(folder)
            continue
        # A backup that cannot be read just now keeps the whole archive.
        keep_from = min((first or 0 for first in firsts), default=None)
        for file in folder.glob("*.gz"):
            if (number := segment_number(file.name)) is not None and (
                keep_from is None or number < keep_from
            ):
                file.unlink()
    with suppress(OSError):  # Not empty, or not there.
        root.rmdir()
