"""The deletions that are still to be made in the stores. Nothing else is ever deleted there."""

import json
import logging
import threading
from collections.abc import Iterable
from pathlib import Path

from chandlery.adapters.files import make_folder, write_private
from chandlery.adapters.home import Home
from chandlery.controller.planes.interface import EngineId
from chandlery.controller.planes.local.stores.names import parse_engine_key

log = logging.getLogger(__name__)


def _folder(home: Home) -> Path:
    return home.root / "state" / "store-deletions"


def list_engines_with_deletions(home: Home) -> list[EngineId]:
    keys = (parse_engine_key(file.stem) for file in _folder(home).glob("*.json"))
    return [engine for engine in keys if engine]


class PendingDeletions:
    """One engine's, kept in a file so that they outlast an outage and a restart."""

    def __init__(self, home: Home, engine: EngineId) -> None:
        self._path, self._lock = _folder(home) / f"{engine.key}.json", threading.Lock()
        saved = json.loads(self._path.read_bytes()) if self._path.exists() else {}
        self.backups = frozenset[str](saved.get("backups", ()))
        self.archive_files = frozenset[str](saved.get("archiveFiles", ()))

    def __bool__(self) -> bool:
        return bool(self.backups or self.archive_files)

    def add(self, backups: Iterable[str] = (), archive_files: Iterable[str] = ()) -> None:
        with self._lock:
            self._save(self.backups.union(backups), self.archive_files.union(archive_files))

    def remove(self, backups: Iterable[str] = (), archive_files: Iterable[str] = ()) -> None:
        with self._lock:
            self._save(
                self.backups.difference(backups), self.archive_files.difference(archive_files)
            )

    def _save(self, backups: frozenset[str], archive_files: frozenset[str]) -> None:
        if (backups, archive_files) == (self.backups, self.archive_files):
            return
        self.backups, self.archive_files = backups, archive_files
        saved = {"backups": sorted(backups), "archiveFiles": sorted(archive_files)}
        try:
            if self:
                make_folder(self._path.parent)
                write_private(self._path, json.dumps(saved))
            else:
                self._path.unlink(missing_ok=True)
        except OSError as error:  # A full disk must not keep backups from being deleted.
            log.warning("The deletions for %s are in memory only: %s", self._path.stem, error)
