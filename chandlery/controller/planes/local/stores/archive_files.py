"""Lists the files of an engine's archive, and tells cheaply whether they have changed."""

import os
import re
import stat
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from chandlery.adapters.untrusted_folder import UntrustedFolder

FOLDER_MARKER = ".folder"
"""Stands for its folder in a listing and in the store, so that empty folders come back too."""
_WAL_NAME = re.compile(r"[0-9A-F]{24}")
_TEMPORARY_SUFFIXES = (".partial", ".tmp", ".compressed")
# A change that follows another closely may leave the time stamp as it was.
_SETTLE_NANOSECONDS = 2 * 10**9


class FileVersion(NamedTuple):
    size: int
    modified_ns: int


_MARKER_VERSION = FileVersion(0, 0)


def is_write_once(name: str) -> bool:
    leaf = name.rpartition("/")[2]
    return leaf == FOLDER_MARKER or _WAL_NAME.match(leaf) is not None


def is_ignored(leaf: str) -> bool:
    return leaf.startswith(".") or leaf.endswith(_TEMPORARY_SUFFIXES)


class ArchiveFiles:
    """One thread at a time may scan."""

    def __init__(self, root: Path) -> None:
        self._folder = UntrustedFolder(root)
        self._watched: dict[str, int | None] = {str(root): None}
        self._wal_folders: dict[str, tuple[int, dict[str, FileVersion]]] = {}

    def has_changed(self) -> bool:
        """Compares the times of the folders, and of the few files that can be rewritten."""
        return any(_modified_ns(path) != seen for path, seen in self._watched.items())

    def scan(self) -> dict[str, FileVersion]:
        root, settled = str(self._folder.root), time.time_ns() - _SETTLE_NANOSECONDS
        files: dict[str, FileVersion] = {}
        watched: dict[str, int | None] = {}
        wal_folders = {}

        def watch(name: str, modified_ns: int) -> None:
            is_recent = settled < modified_ns < settled + 2 * _SETTLE_NANOSECONDS
            watched[f"{root}/{name}"] = -1 if is_recent else modified_ns

        if (root_modified_ns := _modified_ns(root)) is None:
            self._watched = {root: None}
            return files
        folders = [("", root_modified_ns)]
        while folders:
            folder, modified_ns = folders.pop()
            watch(folder, modified_ns)
            cached = self._wal_folders.get(folder)
            if cached and cached[0] == modified_ns:
                wal_folders[folder] = cached
                files |= cached[1]
                continue
            found, entries = {}, self._list(folder)
            for leaf, info in entries.items():
                name = f"{folder}/{leaf}".lstrip("/")
                if stat.S_ISREG(info.st_mode):
                    found[name] = FileVersion(info.st_size, info.st_mtime_ns)
                    if not is_write_once(name):
                        watch(name, info.st_mtime_ns)
                else:
                    files[f"{name}/{FOLDER_MARKER}"] = _MARKER_VERSION
                    folders.append((name, info.st_mtime_ns))
            files |= found
            holds_only_wal = len(found) == len(entries) and all(map(is_write_once, found))
            if holds_only_wal and modified_ns < settled:
                wal_folders[folder] = modified_ns, found
        self._watched, self._wal_folders = watched, wal_folders
        return files

    def _list(self, folder: str) -> dict[str, os.stat_result]:
        with suppress(FileNotFoundError):
            entries = self._folder.list_folder(folder)
            return {leaf: info for leaf, info in entries.items() if not is_ignored(leaf)}
        return {}


def _modified_ns(path: str) -> int | None:
    try:
        return os.lstat(path).st_mtime_ns
    except OSError:
        return None
