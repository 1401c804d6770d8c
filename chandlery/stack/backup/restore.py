"""`chandlery restore`: makes the home beside its place, and renames it once it is whole."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from chandlery.adapters.files import engine_account, make_folder
from chandlery.adapters.home import Home
from chandlery.adapters.ports import is_port_free, persistent_ports
from chandlery.adapters.tools import ensure_installed, tools_folder
from chandlery.contract.errors import ChandleryError
from chandlery.contract.quantities import format_bytes
from chandlery.stack import daemon, preflight
from chandlery.stack.backup import archive, ownership, paths, programs


def restore_home(home: Home, file: Path) -> list[str]:
    """Returns what to tell the operator."""
    preflight.check_paths(home)
    _check_destination(home.root)
    if tools_folder().is_relative_to(home.root):
        raise ChandleryError("For a restore, set CHANDLERY_TOOLS to a folder outside the home.")
    with archive.open_archive(file) as reader:
        beside = make_folder(home.root.parent, 0o711)
        _check_free_space(beside, reader.header.size_bytes)
        with tempfile.TemporaryDirectory(dir=beside, prefix=".chandlery-restore-") as private:
            draft = Home(make_folder(Path(private) / "home"))
            reader.unpack(draft.root)
            if not draft.exists:
                raise ChandleryError(f"{file} holds no installation.")
            notes = _relocate(draft, reader.header.home, home)
            _sync_to_disk(draft.root)
            _check_destination(home.root)
            # Fails, rather than replace a folder that has been filled since.
            draft.root.rename(home.root)
    return [f"Restored {home.root}. Start it with `chandlery up`.", *notes]


def _check_destination(root: Path) -> None:
    if root.exists() and (not root.is_dir() or any(root.iterdir())):
        raise ChandleryError(
            f"{root} is not empty, and a restore replaces nothing."
            " Set CHANDLERY_HOME to a new folder."
        )
    if root.is_mount():
        raise ChandleryError(f"{root} is a mount point. Set CHANDLERY_HOME to a folder in it.")
    above = next(each for each in root.parents if each.exists())
    if not os.access(above, os.W_OK):
        raise ChandleryError(
            f"A home is made beside its place, and you cannot write to {above}."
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


def _relocate(draft: Home, old_root: str, home: Home) -> list[str]:
    """Fits the draft to its new place. Returns what would keep it from starting there."""
    daemon.clear_session(draft)
    account, toolsets = engine_account(), programs.find_toolsets(draft)
    move = paths.PathMapping(
        {old_root: str(home.root)} | {old: str(new.prefix) for old, new in toolsets.items()}
    )
    programs.relocate(draft, move, account)
    paths.relocate(draft, move)
    # Not left to the controller: it fetches nothing for an engine that outlived its service.
    preflight.make_traversable(tools_folder(), 0o755)
    ensure_installed(toolsets.values())
    notes = [
        f"Install {each}, which an engine needs." for each in programs.find_missing(draft, home)
    ]
    if taken := sorted(each for each in persistent_ports(draft).values() if not is_port_free(each)):
        notes.append(
            f"First free the ports that it keeps: {', '.join(map(str, taken))}."
            f" If {old_root} is running here, stop that."
        )
    if account:
        ownership.chown_engine_files(draft.root, account)
    draft.root.chmod(0o711)
    return notes
