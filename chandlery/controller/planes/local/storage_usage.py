"""Measures the disk space that a member's files take."""

import os
from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from chandlery.contract.quantities import MIB, parse_bytes
from chandlery.controller.planes.local.layout import EngineLayout

_SECTOR_BYTES, _PAGE_BYTES = 512, 4096
# ClickHouse merges loaded rows several times over, and keeps every step for eight minutes.
_WORKING_COPIES = 4


class FileKind(Enum):
    DATA = auto()
    """Tables, indexes and temporary files. They count against the booked storage."""
    WORKING = auto()
    """A second copy of data, which the engine or a backup keeps for a while."""
    LOG = auto()
    """A file for crash recovery. Its size is up to our settings and archiving, not the tenant."""


Classifier = Callable[[tuple[str, ...], Sequence[str]], Mapping[str, FileKind]]
"""Takes a folder's path in a member's folder, and its entries. Returns those that are not data."""


@dataclass(frozen=True)
class StorageProfile:
    """What a family's files are, and how its tenants get rid of them."""

    classify: Classifier
    cleanup_steps: Sequence[str]
    minimum_bytes: int = 64 * MIB
    """The limit of a service that booked less. An empty engine stays well below it."""
    measure_log_backlog: Callable[[Path, int], int] = lambda folder, log_bytes: 0
    """Takes a member's folder and the size of its log. Returns what is beyond the usual size."""
    pid_file: str = ""
    """Names the process of an engine that unlinks its temporary files while it writes them."""
    sessions_keep_rights: bool = True
    """Whether a session must end before a change of its login's rights affects it."""


@dataclass(frozen=True)
class MemberUsage:
    data_bytes: int
    working_bytes: int
    log_backlog_bytes: int

    def count_used_bytes(self, booked_bytes: int) -> int:
        """Returns the data, and the working copies beyond an allowance. Tenants can cause those."""
        return self.data_bytes + max(self.working_bytes - _WORKING_COPIES * booked_bytes, 0)

    def count_filling_bytes(self) -> int:
        """Returns what counts on a nearly full disk. A routine merge takes one more copy."""
        return max(self.data_bytes, self.working_bytes) + self.log_backlog_bytes


def measure_member(layout: EngineLayout, ordinal: int, profile: StorageProfile) -> MemberUsage:
    folder = layout.member_folder(ordinal)
    sizes = measure_folder(folder, profile.classify)
    unlinked = _measure_unlinked(folder, profile.pid_file) if profile.pid_file else 0
    backlog = profile.measure_log_backlog(folder, sizes[FileKind.LOG])
    return MemberUsage(sizes[FileKind.DATA] + unlinked, sizes[FileKind.WORKING], backlog)


def measure_used_bytes(layout: EngineLayout, ordinal: int, profile: StorageProfile) -> int:
    """Returns how much of its booked storage a member uses."""
    booked = parse_bytes(layout.engine.configuration.storage)
    return measure_member(layout, ordinal, profile).count_used_bytes(booked)


def measure_archive(folder: Path) -> int:
    """Leaves out hidden folders, where the archiver holds a whole segment for a moment."""

    def classify(_: tuple[str, ...], names: Sequence[str]) -> dict[str, FileKind]:
        return {name: FileKind.WORKING for name in names if name.startswith(".")}

    return measure_folder(folder, classify)[FileKind.DATA]


def measure_folder(root: Path, classify: Classifier) -> Counter[FileKind]:
    """Adds up allocated bytes. It follows no symbolic link, and counts a hard link once."""
    sizes, linked = Counter[FileKind](), set[int]()
    folders = deque[tuple[tuple[str, ...], FileKind]]([((), FileKind.DATA)])
    while folders:
        parts, inherited = folders.pop()
        entries = _list_entries(os.path.join(root, *parts))  # noqa: PTH118 (much faster)
        names = [name for name, _, _ in entries]
        kinds = classify(parts, names) if inherited is FileKind.DATA else {}
        for name, is_folder, status in entries:
            kind = kinds.get(name, inherited)
            if is_folder:
                # Data comes first, so a file that a backup links to counts as data.
                add = folders.append if kind is FileKind.DATA else folders.appendleft
                add(((*parts, name), kind))
            elif status.st_nlink > 1:
                if status.st_ino in linked:
                    continue
                linked.add(status.st_ino)
            sizes[kind] += _allocated_bytes(status)
    return sizes


def _list_entries(folder: str) -> list[tuple[str, bool, os.stat_result]]:
    found = []
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            try:
                status = entry.stat(follow_symlinks=False)
            except OSError:  # A running engine removes files as we go.
                continue
            found.append((entry.name, entry.is_dir(follow_symlinks=False), status))
    return found


def _allocated_bytes(status: os.stat_result) -> int:
    # XFS allocates far beyond the end of a growing file, and takes that back when it needs to.
    pages = -(-status.st_size // _PAGE_BYTES)
    allocated = min(status.st_blocks * _SECTOR_BYTES, pages * _PAGE_BYTES)
    # An empty file takes an inode, and the disk has only so many.
    return max(allocated, _PAGE_BYTES)


def _measure_unlinked(folder: Path, pid_file: str) -> int:
    with suppress(OSError, ValueError):  # The engine does not run.
        descriptor = os.open(folder / pid_file, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        with os.fdopen(descriptor, "rb") as file:
            pid = int(file.read(20))
        return sum(dict(_list_unlinked(pid, f"{folder.resolve()}/")).values())
    return 0


def _list_unlinked(pid: int, prefix: str) -> Iterator[tuple[int, int]]:
    """Yields the inode and size of each file under `prefix` that only this process still has."""
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with suppress(OSError):
            target = str(link.readlink())
            if target.endswith(" (deleted)") and target.startswith(prefix):
                status = link.stat()
                yield status.st_ino, _allocated_bytes(status)
