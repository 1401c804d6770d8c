"""`chandlery backup`: writes a home to one file, which appears only when complete."""

import os
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from chandlery.adapters.home import Home
from chandlery.contract.errors import ChandleryError
from chandlery.contract.quantities import format_bytes
from chandlery.stack import daemon, preflight
from chandlery.stack.backup import archive
from chandlery.stack.backup.contents import list_entries

_GROWTH_BYTES = 2**26  # What files may grow by between being listed and being read.


def back_up_home(home: Home, file: Path) -> list[str]:
    """Backs the home up to `file`. Returns the lines to print."""
    if not home.exists:
        raise ChandleryError(f"There is no installation in {home.root}. Set CHANDLERY_HOME.")
    _check_destination(home, file)
    with home.locked_state() as state:
        version, embedded = state["format"], state.get("cluster", "embedded") == "embedded"
    problems = []
    if daemon.is_running(home):
        from chandlery.stack.backup import online  # Large, and `up` imports this module.

        problems = online.back_up(home, partial(write_archive, home, version, file))
    else:
        with preflight.lock_home(home, "Wait until it is ready, and try again."):
            write_archive(home, version, file, lambda: list_entries(home.root))
    if problems:
        raise ChandleryError(
            f"Wrote {file}, but for these services it holds only earlier backups, if any:\n"
            + "\n".join(problems)
        )
    lines = [
        f"Wrote {file} ({format_bytes(file.stat().st_size)}).",
        "The file holds every password and key, unencrypted. Keep it private.",
    ]
    if not embedded:
        lines.append("The file lacks the objects of the cluster given with --kubeconfig.")
    return lines


def _check_destination(home: Home, file: Path) -> None:
    _check_is_new(file)
    if not file.parent.is_dir():
        raise ChandleryError(f"There is no folder {file.parent}.")
    folders = (home.root, *(child.resolve() for child in home.root.iterdir()))
    if any(file.resolve().is_relative_to(folder) for folder in folders):
        raise ChandleryError(f"{file} is inside the home. Name a file outside it.")


def _check_is_new(file: Path) -> None:
    if os.path.lexists(file):
        raise ChandleryError(f"{file} exists already. Name a new file.")


def write_archive(
    home: Home, version: int, file: Path, list_files: Callable[[], list[archive.HomeArchiveEntry]]
) -> None:
    """Writes the listed files to an archive. Fails if one of them changes meanwhile."""
    entries = list_files()
    size = sum(entry.stat.st_size for entry in entries)
    size += _GROWTH_BYTES * any(entry.is_live for entry in entries)
    # Made with mode 0600.
    descriptor, name = tempfile.mkstemp(dir=file.parent, prefix=".chandlery-backup-")
    try:
        with os.fdopen(descriptor, "wb") as temporary:
            archive.write(
                temporary, archive.HomeArchiveHeader(version, str(home.root), size), entries
            )
            temporary.flush()
            os.fsync(descriptor)
        if changed := _fingerprints(entries) ^ _fingerprints(list_files()):
            raise ChandleryError(
                f"{home.root / max(changed)[0]} changed meanwhile."
                " Stop whatever uses the home, such as manage.py, and try again."
            )
        _check_is_new(file)
        Path(name).rename(file)
    finally:
        Path(name).unlink(missing_ok=True)


def _fingerprints(entries: list[archive.HomeArchiveEntry]) -> set[tuple[str, int, int]]:
    return {
        (entry.name, entry.stat.st_size, entry.stat.st_mtime_ns)
        for entry in entries
        if not entry.is_live
    }
