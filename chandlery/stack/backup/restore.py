"""`chandlery restore`: makes the home beside its place, and renames it once it is whole."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from chandlery.adapters.files import engine_account, make_folder
from chandlery.adapters.home import Home
from chandlery.adapters.ports import is_free, kept_ports
from chandlery.adapters.tools import ensure, tools_folder
from chandlery.contract.errors import ChandleryError
from chandlery.contract.quantities import show_bytes
from chandlery.stack import daemon, preflight
from chandlery.stack.backup import archive, owners, paths, programs


def restore_home(home: Home, file: Path) -> list[str]:
    """Returns what to tell the operator."""
    preflight.check_paths(home)
    _check_vacant(home.root)
    if tools_folder().is_relative_to(home.root):
        raise ChandleryError("For a restore, set CHANDLERY_TOOLS to a folder outside the home.")
    with archive.opened(file) as reader:
        beside = make_folder(home.root.parent, 0o711)
        _check_room(beside, reader.header.size_bytes)
        with tempfile.TemporaryDirectory(dir=beside, prefix=".chandlery-restore-") as private:
            draft = Home(make_folder(Path(private) / "home"))
            reader.unpack(draft.root)
            if not draft.exists:
                raise ChandleryError(f"{file} holds no installation.")
            notes = _settle(draft, reader.header.home, home)
            _flush(draft.root)
            _check_vacant(home.root)
            # Fails, rather than replace a folder that has been filled since.
            draft.root.rename(home.root)
    return [f"Restored {home.root}. Start it with `chandlery up`.", *notes]


def _check_vacant(root: Path) -> None:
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


def _flush(folder: Path) -> None:
    if subprocess.run(["sync", "--file-system", folder], check=False).returncode:
        raise ChandleryError("The new home could not be written to its disk.")


def _check_room(folder: Path, needed: int) -> None:
    if needed > (free := shutil.disk_usage(folder).free):
        raise ChandleryError(
            f"The home needs {show_bytes(needed)}, and {folder} has {show_bytes(free)} free."
        )


def _settle(draft: Home, old_root: str, home: Home) -> list[str]:
    """Fits the draft to its new place. Returns what would keep it from starting there."""
    daemon.forget(draft)
    account, toolsets = engine_account(), programs.toolsets_of(draft)
    move = paths.Move(
        {old_root: str(home.root)} | {old: str(new.prefix) for old, new in toolsets.items()}
    )
    programs.relocate(draft, move, account)
    paths.relocate(draft, move)
    # Not left to the controller: it fetches nothing for an engine that outlived its service.
    preflight.make_passable(tools_folder(), 0o755)
    ensure(toolsets.values())
    notes = [
        f"Install {each}, which an engine needs." for each in programs.absent_from(draft, home)
    ]
    if taken := sorted(each for each in kept_ports(draft).values() if not is_free(each)):
        notes.append(
            f"First free the ports that it keeps: {', '.join(map(str, taken))}."
            f" If {old_root} is running here, stop that."
        )
    if account:
        owners.hand_over(draft.root, account)
    draft.root.chmod(0o711)
    return notes
