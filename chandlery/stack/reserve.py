"""Sets disk space aside, so that the console and the control plane outlive a full disk.

Space that is allocated in or past the end of their databases is theirs alone. All else that they
write relies on the reserve, a folder of files that are deleted when the disk is full.
"""

import os
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

from chandlery.adapters import disk_space
from chandlery.adapters.disk_space import RESERVE_FILE_BYTES, RESERVE_FOLDER
from chandlery.adapters.home import Home
from chandlery.contract.quantities import MIB

_CONSOLE_DATABASE = "console/console.sqlite3"
_GROWING_FILES = (f"{_CONSOLE_DATABASE}-wal", "etcd/data/member/snap/db", "api-audit/audit.log")
_HEADROOM_BYTES = 4 * MIB
_FREE_BYTES_SQL = "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size"
_WORKING_BYTES = 2 * MIB
# etcd allocates a log segment of 64 MB when it starts.
START_BYTES = 80 * MIB
# Engines get the first of the space that is freed, since they need some to start again.
_MAX_REFILL_MARGIN_BYTES = 64 * MIB
_FIRST_PAUSE_SECONDS, _MAX_PAUSE_SECONDS = 1, 120
_ALLOCATION_RETRY_SECONDS = _FREE_PAGES_INTERVAL_SECONDS = 30


class Reserve:
    def __init__(self, home: Home) -> None:
        self._home, self._folder = home, home.root / RESERVE_FOLDER
        self._pause_seconds = _FIRST_PAUSE_SECONDS
        self._release_at = self._refill_at = self._allocate_at = self._free_pages_at = 0.0

    def make_room_to_start(self) -> None:
        """Releases what a start needs, if the disk lacks it."""
        if not self._has_room(START_BYTES):
            self._release(START_BYTES)
            self._refill_at = time.monotonic() + _MAX_PAUSE_SECONDS

    def can_start(self) -> bool:
        return bool(self._list_files()) or self._has_room(START_BYTES)

    def maintain(self) -> None:
        """Releases a little if the disk is full, and otherwise takes back what was released."""
        now = time.monotonic()
        if self._has_room(_WORKING_BYTES):
            with suppress(OSError):  # The disk has filled meanwhile.
                self._allocate_headroom()
                if now >= self._refill_at:
                    self._refill()
                self._keep_free_pages()
        elif now >= self._release_at:
            self._release(2 * _WORKING_BYTES)
            with suppress(OSError):
                self._allocate_headroom()
            # Whatever filled the disk may take this too, and must not get the rest as quickly.
            self._release_at = now + self._pause_seconds
            self._pause_seconds = min(2 * self._pause_seconds, _MAX_PAUSE_SECONDS)

    def release_all(self) -> None:
        self._release(len(self._list_files()) * RESERVE_FILE_BYTES)
        self._refill_at = time.monotonic() + _MAX_PAUSE_SECONDS

    def _list_files(self) -> list[Path]:
        return sorted(self._folder.glob("*"))

    def _release(self, size_bytes: int) -> None:
        for file in self._list_files()[: size_bytes // RESERVE_FILE_BYTES]:
            file.unlink(missing_ok=True)

    def _has_room(self, size_bytes: int) -> bool:
        stats = os.statvfs(self._home.root)
        has_inodes = stats.f_favail > 0 or not stats.f_files
        if stats.f_bavail * stats.f_frsize >= size_bytes and has_inodes:
            return True
        if stats.f_bfree * stats.f_frsize < size_bytes:
            return False
        # Only trying tells whether root can still use the blocks that are kept for it.
        with suppress(OSError), tempfile.TemporaryFile(dir=self._home.root) as probe:
            os.posix_fallocate(probe.fileno(), 0, size_bytes)
            return True
        return False

    def _refill(self) -> None:
        space = disk_space.measure(self._home, self._home.root)
        wanted = disk_space.count_reserve_files(space.total_bytes)
        margin = min(space.nearly_full_bytes, _MAX_REFILL_MARGIN_BYTES)
        present = set(self._list_files())
        for file in (self._folder / f"{number:03}" for number in range(wanted)):
            if file in present:
                continue
            stats = os.statvfs(self._home.private_folder(RESERVE_FOLDER))
            lacks_inodes = stats.f_files and stats.f_favail < wanted
            if stats.f_bavail * stats.f_frsize < margin + RESERVE_FILE_BYTES or lacks_inodes:
                return
            try:
                with file.open("wb") as stream:
                    os.posix_fallocate(stream.fileno(), 0, RESERVE_FILE_BYTES)
            except OSError:
                file.unlink(missing_ok=True)
                raise
        self._pause_seconds = _FIRST_PAUSE_SECONDS

    def _allocate_headroom(self) -> None:
        if time.monotonic() < self._allocate_at:
            return
        for file in (self._home.root / name for name in _GROWING_FILES):
            if not file.is_file() or file.is_symlink() or _has_headroom(file):
                continue
            # In another process, since closing a file drops this one's SQLite locks on it.
            length = f"--length={file.stat().st_size + 2 * _HEADROOM_BYTES}"
            with suppress(OSError):  # Without the program, the reserve has to do.
                subprocess.run(
                    ["fallocate", "--keep-size", length, file], capture_output=True, check=False
                )
            if not _has_headroom(file):
                self._allocate_at = time.monotonic() + _ALLOCATION_RETRY_SECONDS

    def _keep_free_pages(self) -> None:
        """Leaves unused pages in the console's database, since SQLite cuts off what follows it."""
        database = self._home.root / _CONSOLE_DATABASE
        is_in_use = Path(f"{database}-wal").exists() and not self._home.starting_marker.exists()
        if time.monotonic() < self._free_pages_at or not is_in_use:
            return
        self._free_pages_at = time.monotonic() + _FREE_PAGES_INTERVAL_SECONDS
        with suppress(sqlite3.Error), closing(sqlite3.connect(database)) as connection:
            connection.execute("DROP TABLE IF EXISTS headroom")
            [(free,)] = connection.execute(_FREE_BYTES_SQL)
            if free < _HEADROOM_BYTES // 2 and self._has_room(4 * _HEADROOM_BYTES):
                connection.execute(f"CREATE TABLE headroom AS SELECT zeroblob({_HEADROOM_BYTES})")
                connection.execute("DROP TABLE headroom")
                connection.execute("PRAGMA wal_checkpoint")


def _has_headroom(file: Path) -> bool:
    stats = file.stat()
    return stats.st_blocks * 512 >= stats.st_size + _HEADROOM_BYTES
