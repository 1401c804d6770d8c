"""Measures the disks that a home writes to, and defines when one is low, nearly full or full."""

import os
import sys
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import IntEnum
from pathlib import Path

import psutil

from chandlery.adapters.home import Home
from chandlery.adapters.tools import tools_folder
from chandlery.contract.errors import ChandleryError
from chandlery.contract.quantities import GIB, MIB, format_bytes

NO_ROOM_REMEDY = "A provider must make room on it."
RESERVE_FOLDER = "reserve"
RESERVE_FILE_BYTES = MIB
_MAX_RESERVE_BYTES = 128 * MIB
_DATA_FOLDERS = ("engines", "backups", "archives", "logs")
# A disk gets a better level only with this much more room than the level needs.
_RECOVERY_FACTOR = 1.25


class DiskLevel(IntEnum):
    OK = 0
    LOW = 1
    """Providers are warned. Nothing is refused."""
    NEARLY_FULL = 2
    """Nothing that can wait may write: no new service or member, backup, restore or upgrade."""
    FULL = 3
    """Writes fail, or are about to."""


_ADJECTIVES = {
    DiskLevel.LOW: "low on space",
    DiskLevel.NEARLY_FULL: "nearly full",
    DiskLevel.FULL: "full",
}
_REFUSED_BY_FOLDER = {"engines": ("new services", "restores"), "backups": ("backups",)}


class DiskSpaceError(ChandleryError):
    reason = "DiskFull"


@dataclass(frozen=True)
class DiskSpace:
    device: int
    total_bytes: int
    free_bytes: int
    """What engines may still use. It leaves out the reserve, also while that is released."""
    total_inodes: int = 0
    """0 on a file system that has no fixed number of them."""
    free_inodes: int = 0

    @property
    def low_bytes(self) -> int:
        """The free space below which the disk is low. A share alone suits no small or huge disk."""
        total = self.total_bytes
        return max(min(total // 4, GIB), min(total // 10, 20 * GIB), total * 3 // 100)

    @property
    def nearly_full_bytes(self) -> int:
        return min(self.low_bytes // 2, 4 * GIB)

    @property
    def spare_bytes(self) -> int:
        """What can be written before the disk is nearly full."""
        if not self.total_bytes:  # It has no fixed size, or reports none.
            return sys.maxsize
        if self.inode_level >= DiskLevel.NEARLY_FULL:
            return 0
        return max(self.free_bytes - self.nearly_full_bytes, 0)

    @property
    def byte_level(self) -> DiskLevel:
        limits = (self.low_bytes, self.nearly_full_bytes, min(self.low_bytes // 8, 16 * MIB))
        return DiskLevel(sum(self.free_bytes < limit for limit in limits))

    @property
    def inode_level(self) -> DiskLevel:
        low = min(self.total_inodes // 10, 100_000)
        return DiskLevel(
            sum(self.free_inodes < limit for limit in (low, low // 4, min(low // 8, 16)))
        )

    @property
    def level(self) -> DiskLevel:
        return max(self.byte_level, self.inode_level)

    def level_after(self, previous: DiskLevel) -> DiskLevel:
        """Returns the level with hysteresis, so that a disk at a threshold does not flap."""
        tighter = replace(
            self,
            free_bytes=int(self.free_bytes / _RECOVERY_FACTOR),
            free_inodes=int(self.free_inodes / _RECOVERY_FACTOR),
        )
        return max(self.level, min(previous, tighter.level))

    def describe(self) -> str:
        """Returns what is free, such as `3 GiB of 40 GiB free`."""
        text = f"{format_bytes(self.free_bytes)} of {format_bytes(self.total_bytes)} free"
        if self.inode_level:
            return f"{text}, and {self.free_inodes:,} of {self.total_inodes:,} inodes"
        return text


@dataclass(frozen=True)
class Disk:
    folders: dict[str, Path]
    """The folders on it by name, such as `home` or `engines`."""
    space: DiskSpace

    @property
    def name(self) -> str:
        return next(iter(self.folders))

    @property
    def path(self) -> Path:
        return self.folders[self.name]

    def describe(self, level: DiskLevel) -> str:
        """Says how full the disk is and, unless it has room, what follows and what to do."""
        if not self.space.total_bytes:
            return f"The disk of {self.path} reports no size."
        if not level:
            return f"The disk of {self.path} has {self.space.describe()}."
        text = f"The disk of {self.path} is {_ADJECTIVES[level]}: {self.space.describe()}."
        refused = [work for name in self.folders for work in _REFUSED_BY_FOLDER.get(name, ())]
        if refused and level >= DiskLevel.NEARLY_FULL:
            text += f" Until there is room, {join_words(refused)} are refused."
        return f"{text} Enlarge the disk, or delete old backups, unused services or other files."


def join_words(words: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(words[:-1]), words[-1])))


def measure(home: Home, path: Path) -> DiskSpace:
    """Measures the disk that holds `path`, or that would hold it once it is created."""
    existing = next(folder for folder in (path, *path.parents) if folder.exists())
    stats, device = os.statvfs(existing), existing.stat().st_dev
    # As in `df`, the blocks that only root may use count as neither free nor there.
    total = (stats.f_blocks - stats.f_bfree + stats.f_bavail) * stats.f_frsize
    owed, reserve = 0, home.root / RESERVE_FOLDER
    if reserve.is_dir() and reserve.stat().st_dev == device and os.access(reserve, os.R_OK):
        owed = max(count_reserve_files(total) - len(list(reserve.iterdir())), 0)
    free = max(stats.f_bavail * stats.f_frsize - owed * RESERVE_FILE_BYTES, 0)
    return DiskSpace(device, total, free, stats.f_files, max(stats.f_favail - owed, 0))


def count_reserve_files(total_bytes: int) -> int:
    """Returns how many files the whole reserve has on a disk of this size."""
    return min(total_bytes // 16, _MAX_RESERVE_BYTES) // RESERVE_FILE_BYTES


def list_disks(home: Home) -> list[Disk]:
    """Measures each disk that the home writes to. Any of its folders may be on another one."""
    folders = {"home": home.root} | {name: home.root / name for name in _DATA_FOLDERS}
    folders["tools"] = tools_folder()
    mounts = (Path(mount.mountpoint) for mount in psutil.disk_partitions(all=True))
    nested = (path for path in mounts if home.root in path.parents)
    others = {
        str(path.relative_to(home.root)): path for path in sorted({*home.root.glob("*/"), *nested})
    }
    disks: dict[int, Disk] = {}
    for name, path in (folders | others | folders).items():
        with suppress(OSError):  # One that is unreadable or has just gone must not hide the rest.
            space = measure(home, path)
            # Programs may come on an image, which is always full.
            if name != "home" and path.exists() and os.statvfs(path).f_flag & os.ST_RDONLY:
                continue
            if name in folders or space.device not in disks:
                disks.setdefault(space.device, Disk({}, space)).folders[name] = path
    return list(disks.values())


def require_room(home: Home, path: Path, subject: str, needed_bytes: int = 0) -> None:
    """Raises `DiskSpaceError` unless `needed_bytes` fit at `path` before its disk is nearly full.

    `subject` names the work, as in `The backup`. The message names no path.
    """
    spare = measure(home, path).spare_bytes
    if spare > needed_bytes:
        return
    cause = (
        f"{subject} needs about {format_bytes(needed_bytes)}, and the server's disk has only"
        f" {format_bytes(spare)} to spare."
        if spare
        else "The server's disk is nearly full."
    )
    raise DiskSpaceError(f"{cause} {NO_ROOM_REMEDY}")
