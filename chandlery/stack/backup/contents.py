"""What of a home is worth keeping."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from chandlery.adapters.tools import tools_folder
from chandlery.contract.errors import ChandleryError
from chandlery.stack.backup.archive import Entry

_LEFT_OUT = (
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


def entries_of(root: Path) -> list[Entry]:
    """Each folder comes before what it holds."""
    return list(_below(root, PurePosixPath("/"), tools_folder()))


def _below(root: Path, folder: PurePosixPath, tools: Path) -> Iterator[Entry]:
    for source in sorted((root / folder.relative_to("/")).iterdir()):
        place = folder / source.name
        if source == tools or any(place.match(f"/{each}") for each in _LEFT_OUT):
            continue
        name = str(place).removeprefix("/")
        # Only the home's owner can make a link at the top, such as `backups` to another disk.
        found = source.stat(follow_symlinks="/" not in name)
        if stat.S_ISLNK(found.st_mode):
            yield Entry(name, source, found, _link_within(root, source))
        elif stat.S_ISREG(found.st_mode):
            yield Entry(name, source, found)
        elif stat.S_ISDIR(found.st_mode):
            yield Entry(name, source, found)
            yield from _below(root, place, tools)


def _link_within(root: Path, link: Path) -> str:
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
