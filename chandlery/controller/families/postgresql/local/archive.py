"""Manages the WAL archive, which point-in-time recovery replays on top of a backup.

Barman writes it, as `wals/<timeline and log>/<segment>`. Chandlery 0.1.0 wrote `<segment>.gz`, and
an archive that was begun then has both.
"""

import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from chandlery.contract.rules.entitlements import backup_policy
from chandlery.controller.families.postgresql.local import backup, barman
from chandlery.controller.families.postgresql.local.layout import PostgresqlLayout
from chandlery.controller.families.postgresql.wal import compute_recovery_window, segment_number
from chandlery.controller.planes.interface import BackupSource, EngineId, RecoveryWindow
from chandlery.controller.planes.local.plane import LocalPlane, remove_tree

_DESTINATION_FILE = "archive-to"
_SEGMENT_NAME_LENGTH = 24
# Every member runs it, so that losing the primary leaves no gap: the first to get there wins.
# A segment keeps its own time, by which all its commits were made. Nothing reads Barman's index of
# the archive, and an empty one keeps Barman from building it.
_ARCHIVE_SCRIPT = """set -eu
[ -e "$1" ] || exit 0
source=$PWD/$2 name=$3
cd "$(cat "$1")"
exec 9>>.lock
flock 9
for archived in "wals/$(printf %.16s "$name")/$name" "wals/$name" "$name.gz"; do
    [ ! -e "$archived" ] || exit 0
done
rm -rf .barman
mkdir -p .barman/incoming
: >.barman/service-xlog.db
ln "$source" .barman/incoming/ 2>/dev/null || cp -p "$source" .barman/incoming/
barman -c "${1%/*}/barman-archive.conf" --quiet archive-wal service
[ ! -e ".barman/incoming/$name" ]
"""


def archive_folder(plane: LocalPlane, engine: EngineId, data_id: str) -> Path:
    return plane.archive_folder(engine) / (data_id or "first")


def prepare_archive_command(layout: PostgresqlLayout) -> str:
    barman.write_config(layout, "archive", {"archiver": "on"})
    run = shlex.join(barman.build_command())
    script = layout.write_config("archive.sh", f'barman() {{ {run} "$@"; }}\n{_ARCHIVE_SCRIPT}')
    command = ["sh", script, layout.config_folder / _DESTINATION_FILE]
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


def _walk(folder: Path) -> Iterator[tuple[str, list[str], list[str], int]]:
    """Walks an archive as `os.fwalk` does, which follows no link that the engine's user made."""
    with suppress(FileNotFoundError, PermissionError):
        for parent, folders, files, descriptor in os.fwalk(folder):
            folders[:] = [name for name in folders if name != barman.WORK_FOLDER]
            yield parent, folders, files, descriptor


def list_segments(folder: Path) -> dict[str, str]:
    """Returns the path of each whole segment by its name, in the order of their names."""
    paths = {
        name: f"{parent}/{file}"
        for parent, _, files, _ in _walk(folder)
        for file in files
        if len(name := file.removesuffix(".gz")) == _SEGMENT_NAME_LENGTH
    }
    return dict(sorted(paths.items()))


def recovery_windows(
    plane: LocalPlane, sources: Sequence[BackupSource]
) -> dict[BackupSource, RecoveryWindow]:
    windows = {}
    folders = {source: archive_folder(plane, source.engine, source.data_id) for source in sources}
    for folder in set(folders.values()):
        paths = list_segments(folder)
        names = {number: name for name in paths if (number := segment_number(name)) is not None}
        for source in (source for source in sources if folders[source] == folder):
            first = backup.read_first_segment(plane, source)
            windows[source] = _recovery_window(first, names, paths)
    return windows


def _recovery_window(
    first: int | None, names: dict[int, str], paths: dict[str, str]
) -> RecoveryWindow:
    def time_of(name: str) -> datetime:
        return datetime.fromtimestamp(int(os.lstat(paths[name]).st_mtime), UTC)

    if first is None:
        return RecoveryWindow(None, complete=False)
    return compute_recovery_window(first, names, time_of)


def prune(
    plane: LocalPlane, engine: EngineId, needed: Sequence[BackupSource], live_data_id: str | None
) -> None:
    root = plane.archive_folder(engine)
    for folder in root.glob("*/"):
        firsts = [
            backup.read_first_segment(plane, source)
            for source in needed
            if archive_folder(plane, engine, source.data_id) == folder
        ]
        if not firsts and (
            live_data_id is None or folder != archive_folder(plane, engine, live_data_id)
        ):
            remove_tree(folder)
            continue
        # A backup that cannot be read just now keeps the whole archive.
        _remove_segments(folder, min((first or 0 for first in firsts), default=None))
    with suppress(OSError):  # Not empty, or not there.
        root.rmdir()


def _remove_segments(folder: Path, keep_from: int | None) -> None:
    for _, folders, files, descriptor in _walk(folder):
        for name in files:
            # Barman is still writing a file whose name ends in `.compressed`.
            is_old = keep_from is None and not name.endswith(".compressed")
            if (number := segment_number(name)) is not None and (
                is_old or number < (keep_from or 0)
            ):
                os.unlink(name, dir_fd=descriptor)
        for name in folders:
            last = segment_number(f"{name}000000FF")
            if last is not None and last < (keep_from or 0):
                with suppress(OSError):  # Its files go in this pass, and it goes in the next.
                    os.rmdir(name, dir_fd=descriptor)
