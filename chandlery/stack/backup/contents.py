"""Lists the files of a home that belong in its backup."""

import os
import stat
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath

from chandlery.adapters.disk_space import RESERVE_FOLDER
from chandlery.adapters.tools import tools_folder
from chandlery.contract.errors import ChandleryError
from chandlery.stack.backup.archive import HomeArchiveEntry

UPGRADE_BACKUPS_FOLDER = "upgrade-backups"
_EXCLUDED_PATTERNS = (
    UPGRADE_BACKUPS_FOLDER,
    RESERVE_FOLDER,
    "starting",
    "tmp",
    "https/run",
    "lost+found",
    "*/lost+found",
    "state/*.lock",
    "console/*.lock",
    "supervisor/passing",
    "supervisor/supervisord.*",
    # Left by a kill. They name processes and paths of the old home, which may be running again.
    "engines/*/*/*.pid",
    "engines/*/*/data/postmaster.pid",
    "engines/*/*/data/postmaster.opts",
)


def list_entries(
    root: Path,
    wanted: Callable[[Path], bool] | None = None,
    skip: Callable[[Path], bool] = lambda _: False,
) -> list[HomeArchiveEntry]:
    """Lists the entries to back up, with each folder before its contents.

    `wanted` chooses among the files and folders at the top, and `skip` leaves out any.
    """
    tools = tools_folder()
    return list(_walk(root, PurePosixPath("/"), lambda path: path == tools or skip(path), wanted))


def _walk(
    root: Path,
    folder: PurePosixPath,
    skip: Callable[[Path], bool],
    wanted: Callable[[Path], bool] | None = None,
) -> Iterator[HomeArchiveEntry]:
    for source in sorted(filter(wanted, (root / folder.relative_to("/")).iterdir())):
        path = folder / source.name
        if skip(source) or any(path.match(f"/{pattern}") for pattern in _EXCLUDED_PATTERNS):
            continue
        name = str(path).removeprefix("/")
        # Only the home's owner can make a link at the top, such as `backups` to another disk.
        try:
            info = source.stat(follow_symlinks="/" not in name)
        except FileNotFoundError:
            if source.is_symlink():
                raise
            continue  # A running program has removed it.
        if stat.S_ISLNK(info.st_mode):
            yield HomeArchiveEntry(name, source, info, _relative_link_target(root, source))
        elif stat.S_ISREG(info.st_mode):
            yield HomeArchiveEntry(name, source, info)
        elif stat.S_ISDIR(info.st_mode):
            yield HomeArchiveEntry(name, source, info)
            yield from _walk(root, path, skip)


def _relative_link_target(root: Path, link: Path) -> str:
    """Returns a link's target as a relative path, so that it is valid in any home."""
    top = root / link.relative_to(root).parts[0]
    target = Path(os.path.realpath(link))
    if target.is_relative_to(top.resolve()):
        target = top / target.relative_to(top.resolve())
    if not target.is_relative_to(root):
        raise ChandleryError(
            f"{link} leads to {target}, outside the home, which a backup would lack."
            " Move that into the home, or remove the link."
        )
    return os.path.relpath(target, link.parent)
