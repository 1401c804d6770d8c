"""The backup that precedes an upgrade, and the way back from it.

It holds what a migration can change, and no database's data. So it is small, and can be taken and
put back while the engines run, as long as the console and its cluster are stopped.
"""

import re
import shutil
import subprocess
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from pydantic import BaseModel

from chandlery.adapters.files import write_private
from chandlery.adapters.home import Home
from chandlery.contract.errors import ChandleryError
from chandlery.contract.quantities import format_bytes
from chandlery.stack import daemon
from chandlery.stack.backup import archive, service_changes
from chandlery.stack.backup.contents import UPGRADE_BACKUPS_FOLDER, list_entries
from chandlery.stack.backup.create import write_archive
from chandlery.version import __version__

_CONTENTS = ("console", "etcd", "kubernetes", "state", "*.kubeconfig", "demo.json")
_MANIFEST = "state/before-upgrade.json"
_INCOMPLETE_MARKER = "state/rollback-incomplete"
_VERSION_KEY, _REQUESTED_KEY = "version", "upgrade-requested"
_UNFINISHED_KEY = "upgrade-unfinished"
_FIRST_VERSION = "0.1.0"  # It did not record its version.
# These begin the keys that describe the SQL and the cluster. A rollback keeps every other key as it
# is, since running engines and their clients rely on them.
_ROLLED_BACK_KEYS = ("format", _VERSION_KEY, "upgrade-", "seeded.", "demo.seeded")


class _Manifest(BaseModel):
    engines: dict[str, service_changes.EngineState]


def get_home_version(home: Home) -> str | None:
    """Returns the version that last ran the home, or None if none has."""
    state = home.read_state()
    return state.get(_VERSION_KEY) or (_FIRST_VERSION if "console.port" in state else None)


def check_not_older(home: Home) -> None:
    """Refuses a home that a later version has migrated, whose data this one would misread."""
    last = get_home_version(home)
    if last and _parse_release(last) > _parse_release(__version__):
        raise ChandleryError(
            f"{home.root} was last run by Chandlery {last}, and the older {__version__} is"
            f" installed. Install {last} again, or go back with `chandlery rollback`."
        )


def request_backup(home: Home) -> None:
    """Makes the next start take the backup, even if the version number is the same."""
    with home.locked_state() as state:
        state[_REQUESTED_KEY] = True


def prepare_start(home: Home) -> Path | None:
    """Backs the home up if this start may migrate it. Returns the file, if there is one."""
    if (marker := home.root / _INCOMPLETE_MARKER).exists():
        raise ChandleryError(
            f"A rollback to {marker.read_text()} was interrupted. Run `chandlery rollback` again."
        )
    check_not_older(home)
    # A second attempt keeps the first one's backup, since the home may be half migrated.
    unfinished = home.read_state().get(_UNFINISHED_KEY)
    file = next((file for file in list_backups(home) if file.name == unfinished), None)
    if not file and (
        is_backup_requested(home) or get_home_version(home) not in (None, __version__)
    ):
        file = _back_up(home, "upgrade")
    with home.locked_state() as state:
        state.update({_VERSION_KEY: __version__} | ({_UNFINISHED_KEY: file.name} if file else {}))
        state.pop(_REQUESTED_KEY, None)
    return file


def is_backup_requested(home: Home) -> bool:
    return _REQUESTED_KEY in home.read_state()


def mark_finished(home: Home) -> None:
    with home.locked_state() as state:
        state.pop(_UNFINISHED_KEY, None)


def list_backups(home: Home) -> list[Path]:
    """Lists the backups that upgrades took, oldest first."""
    return sorted((home.root / UPGRADE_BACKUPS_FOLDER).glob("*-before-upgrade-*.tar.gz"))


def choose_backup(home: Home) -> Path:
    """Returns the backup that a rollback puts back, unless another is named."""
    if (marker := home.root / _INCOMPLETE_MARKER).exists():
        return Path(marker.read_text())
    if not (files := list_backups(home)):
        raise ChandleryError(f"No upgrade has left a backup in {home.root}. Name the file.")
    others = [file for file in files if not file.name.endswith(f"-{__version__}.tar.gz")]
    if others and others[-1] != files[-1] and get_home_version(home) == __version__:
        raise ChandleryError(
            f"The newest backup, {files[-1]}, is of {__version__}, which is installed. The last of"
            f" another version is {others[-1]}. Name the one that you want."
        )
    return files[-1]


def check_room(home: Home) -> None:
    """Refuses unless the backup fits uncompressed, with room for a migration to copy the SQL."""
    sizes = {entry.name: entry.stat.st_size for entry in _list_contents(home)}
    needed = sum(sizes.values()) + sizes.get("console/console.sqlite3", 0)
    folder = home.private_folder(UPGRADE_BACKUPS_FOLDER)
    if needed > (free := shutil.disk_usage(folder).free):
        raise ChandleryError(
            f"Backing up the home's state needs {format_bytes(needed)}, and {folder} has"
            f" {format_bytes(free)} free. Free some space, and try again."
        )


def is_upgrade_backup(unpacked: Home) -> bool:
    return (unpacked.root / _MANIFEST).is_file()


def roll_back(home: Home, unpacked: Home, file: Path) -> Path | None:
    """Puts an unpacked backup in place. Returns a backup of what it replaced."""
    marker = home.root / _INCOMPLETE_MARKER
    replaced = None if marker.exists() else _back_up(home, "rollback")
    write_private(marker, str(file))
    for source in unpacked.root.iterdir():
        if source.name != "state" and _is_wanted(source):
            _replace(home.root / source.name, source)
    daemon.clear_session(unpacked)
    old = unpacked.read_state()
    with home.locked_state() as state:
        live = {key: value for key, value in state.items() if not key.startswith(_ROLLED_BACK_KEYS)}
        state.clear()
        state.update(old | live)
        state.pop(_REQUESTED_KEY, None)
    subprocess.run(["sync", "--file-system", *filter(_is_wanted, home.root.iterdir())], check=True)
    marker.unlink()
    return replaced


def unpack_for_rollback(home: Home, file: Path, folder: Path) -> Home:
    """Unpacks and verifies a backup, and checks that it fits this home."""
    with archive.open_archive(file) as reader:
        if reader.header.home != str(home.root):
            raise ChandleryError(f"{file} is a backup of {reader.header.home}, not of {home.root}.")
        if reader.header.size_bytes > (free := shutil.disk_usage(folder).free):
            raise ChandleryError(
                f"Unpacking {file} needs {format_bytes(reader.header.size_bytes)}, and"
                f" {home.root} has {format_bytes(free)} free. Free some space, and try again."
            )
        reader.unpack(folder)
    if not is_upgrade_backup(unpacked := Home(folder)):
        raise ChandleryError(f"{file} is not from an upgrade. Use it with `chandlery restore`.")
    return unpacked


def check_services(home: Home, unpacked: Home, *, force: bool) -> list[str]:
    """Refuses if services have changed since the backup. Returns what `force` has overridden."""
    manifest = _Manifest.model_validate_json((unpacked.root / _MANIFEST).read_bytes())
    return service_changes.check_unchanged(home, manifest.engines, force=force)


def make_scratch_folder(home: Home) -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(dir=home.private_folder("tmp"), prefix="rollback-")


def _back_up(home: Home, occasion: str) -> Path:
    for leftover in home.private_folder(UPGRADE_BACKUPS_FOLDER).glob(".chandlery-*"):
        leftover.unlink()  # From a backup that was killed.
    check_room(home)
    name = (
        f"{datetime.now(UTC):%Y%m%dT%H%M%S.%f}"[:-3]
        + f"Z-before-{occasion}-{get_home_version(home)}"
    )
    file = home.private_folder(UPGRADE_BACKUPS_FOLDER) / f"{name}.tar.gz"
    with home.locked_state() as state:
        version = state["format"]
    manifest = home.runtime_folder / "before-upgrade.json"
    write_private(manifest, _Manifest(engines=service_changes.read_engines(home)).model_dump_json())
    entry = archive.HomeArchiveEntry(_MANIFEST, manifest, manifest.stat())
    write_archive(home, version, file, lambda: [*_list_contents(home), entry])
    return file


def _parse_release(version: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", version)[:3]]


def _is_wanted(path: Path) -> bool:
    return any(map(path.match, _CONTENTS))


def _list_contents(home: Home) -> list[archive.HomeArchiveEntry]:
    return list_entries(home.root, _is_wanted)


def _replace(target: Path, source: Path) -> None:
    """Replaces a file, or a folder's contents: the folder may be a link or a mount point."""
    if not source.is_dir():
        shutil.move(source, target)
        return
    target.mkdir(source.stat().st_mode & 0o777, exist_ok=True)
    for child in target.iterdir():
        if child.is_symlink() or not child.is_dir():
            child.unlink()
        elif child.name != "lost+found":
            shutil.rmtree(child)
    for child in source.iterdir():
        shutil.move(child, target / child.name)
