"""What of a home is worth keeping."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from chandlery.adapters.tools import tools_folder
from chandlery.contract.errors import ChandleryError
from chandlery.stack.backup.archive import HomeArchiveEntry

_EXCLUDED_PATTERNS = (
    "starting",
    "tmp",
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


def list_entries(root: Path) -> list[HomeArchiveEntry]:
    """Each folder comes before what it holds."""
    return list(_walk(root, PurePosixPath("/"), tools_folder()))


def _walk(root: Path, folder: PurePosixPath, tools: Path) -> Iterator[HomeArchiveEntry]:
    for source in sorted((root / folder.relative_to("/")).iterdir()):
        place = folder / source.name
        if source == tools or any(place.match(f"/{each}") for each in _EXCLUDED_PATTERNS):
            continue
        name = str(place).removeprefix("/")
        # Only the home's owner can make a link at the top, such as `backups` to another disk.
        found = source.stat(follow_symlinks="/" not in name)
        if stat.S_ISLNK(found.st_mode):
            yield HomeArchiveEntry(name, source, found, _relative_link_target(root, source))
        elif stat.S_ISREG(found.st_mode):
            yield HomeArchiveEntry(name, source, found)
        elif stat.S_ISDIR(found.st_mode):
            yield HomeArchiveEntry(name, source, found)
            yield from _walk(root, place, tools)


def _relative_link_target(root: Path, link: Path) -> str:
    """Relative, so that it holds in any home."""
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
