"""`chandlery restore`: unpacks a home into a temporary folder, then renames it into place."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from chandlery.adapters.files import make_folder
from chandlery.adapters.home import Home
from chandlery.adapters.ports import is_port_free, persistent_ports
from chandlery.adapters.store_ownership import give_up_ownership
from chandlery.adapters.tools import ensure_installed, tools_folder
from chandlery.contract.errors import ChandleryError
from chandlery.contract.quantities import format_bytes
from chandlery.controller.planes.local.stores.locations import StoreLocations
from chandlery.controller.planes.recovery_log import Recovery, RecoveryLog
from chandlery.stack import daemon, preflight
from chandlery.stack.backup import archive, paths, programs, state, upgrades


def restore_home(home: Home, file: Path) -> list[str]:
    """Restores the home from `file`. Returns the lines to print."""
    check_new_home(home)
    notes = unpack_home(home, file, _ask_for_rebuilds)
    if not StoreLocations(home).is_empty:
        notes.append(
            "This home copies nothing to the backup stores until you run"
            " `chandlery backup-store take-over`."
        )
    return [f"Restored {home.root}. Start it with `chandlery up`.", *notes]


def check_new_home(home: Home) -> None:
    preflight.check_paths(home)
    _check_destination(home.root)
    if tools_folder().is_relative_to(home.root):
        raise ChandleryError("For a restore, set CHANDLERY_TOOLS to a folder outside the home.")


def _ask_for_rebuilds(staged: Home, manifest: state.Manifest) -> None:
    RecoveryLog(staged).save(Recovery(manifest.time, from_store=False, fetched=True))


def unpack_home(
    home: Home, file: Path, begin_recovery: Callable[[Home, state.Manifest], None]
) -> list[str]:
    """Puts the home in place, whole or not at all. Returns what would keep it from starting.

    `begin_recovery` is called if the file was written while the home was running.
    """
    with archive.open_archive(file) as reader:
        parent = make_folder(home.root.parent, 0o711)
        _check_free_space(parent, reader.header.size_bytes)
        with tempfile.TemporaryDirectory(dir=parent, prefix=".chandlery-restore-") as private:
            staged = Home(make_folder(Path(private) / "home"))
            reader.unpack(staged.root)
            if not staged.exists:
                raise ChandleryError(f"{file} holds no installation.")
            if upgrades.is_upgrade_backup(staged):
                raise ChandleryError(
                    f"{file} was taken before an upgrade, and holds no database's data."
                    " Use it with `chandlery rollback`."
                )
            give_up_ownership(staged)
            if manifest := state.Manifest.load(staged):
                state.install(staged, manifest)
                begin_recovery(staged, manifest)
            notes = _relocate(staged, reader.header.home, home)
            _sync_to_disk(staged.root)
            _check_destination(home.root)
            # Fails, rather than replace a folder that has been filled since.
            staged.root.rename(home.root)
    return notes


def _check_destination(root: Path) -> None:
    if root.exists() and (not root.is_dir() or any(root.iterdir())):
        raise ChandleryError(
            f"{root} is not empty, and a restore replaces nothing."
            " Set CHANDLERY_HOME to a new folder."
        )
    if root.is_mount():
        raise ChandleryError(f"{root} is a mount point. Set CHANDLERY_HOME to a folder in it.")
    parent = next(folder for folder in root.parents if folder.exists())
    if not os.access(parent, os.W_OK):
        raise ChandleryError(
            f"A restore needs a temporary folder, and you cannot write to {parent}."
            " Set CHANDLERY_HOME to a new folder within one of yours."
        )


def _sync_to_disk(folder: Path) -> None:
    if subprocess.run(["sync", "--file-system", folder], check=False).returncode:
        raise ChandleryError("The new home could not be written to its disk.")


def _check_free_space(folder: Path, needed: int) -> None:
    if needed > (free := shutil.disk_usage(folder).free):
        raise ChandleryError(
            f"The home needs {format_bytes(needed)}, and {folder} has {format_bytes(free)} free."
        )


def _relocate(staged: Home, old_root: str, home: Home) -> list[str]:
    """Fits the unpacked home to its new path. Returns what would keep it from starting there.

    The next start gives the engines' files to their users.
    """
    daemon.clear_session(staged)
    toolsets = programs.find_toolsets(staged)
    mapping = paths.PathMapping(
        {old_root: str(home.root)} | {old: str(new.prefix) for old, new in toolsets.items()}
    )
    programs.relocate(staged, mapping)
    paths.relocate(staged, mapping)
    # Not left to the controller: it downloads nothing for a retained engine.
    preflight.make_traversable(tools_folder(), 0o755)
    ensure_installed(toolsets.values())
    notes = [
        f"Install {path}, which an engine needs." for path in programs.find_missing(staged, home)
    ]
    if taken := sorted(
        port for port in persistent_ports(staged).values() if not is_port_free(port)
    ):
        notes.append(
            f"First free the ports that the home uses: {', '.join(map(str, taken))}."
            f" If {old_root} is running here, stop that."
        )
    staged.root.chmod(0o711)
    return notes
