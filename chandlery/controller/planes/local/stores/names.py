"""Where an engine's backups and archive are, in the home and in a store."""

from dataclasses import dataclass
from pathlib import Path

from chandlery.adapters.home import Home
from chandlery.controller.planes.interface import EngineId

SERVICES_FOLDER = "services"
BACKUP_SUFFIX, RECORD_SUFFIX = ".tar", ".json"
PARTS_FOLDER = "parts"
"""In a backup's folder, holds folders that never change and that other backups may have too."""


def parse_engine_key(key: str) -> EngineId | None:
    namespace, _, rest = key.partition(".")
    name, _, uid = rest.rpartition(".")
    return EngineId(namespace, name, uid) if namespace and name and uid else None


@dataclass(frozen=True)
class CopyNames:
    home: Home
    engine: EngineId

    @property
    def local_engine(self) -> Path:
        return self.home.root / "engines" / self.engine.key

    @property
    def local_backups(self) -> Path:
        return self.home.root / "backups" / self.engine.key

    @property
    def local_archive(self) -> Path:
        return self.home.root / "archives" / self.engine.key

    @property
    def stored_folder(self) -> str:
        return f"{SERVICES_FOLDER}/{self.engine.key}"

    def stored_backup(self, name: str) -> str:
        return f"{self.stored_folder}/backups/{name}{BACKUP_SUFFIX}"

    def stored_record(self, name: str) -> str:
        """Names a backup's ServiceBackup, which is stored last and so marks the backup as whole."""
        return f"{self.stored_folder}/backups/{name}{RECORD_SUFFIX}"

    def stored_part(self, part: str) -> str:
        return f"{self.stored_folder}/{PARTS_FOLDER}/{part}{BACKUP_SUFFIX}"

    def stored_part_use(self, part: str, backup: str) -> str:
        return f"{self.stored_folder}/{PARTS_FOLDER}/{part}/{backup}"

    def stored_archive_file(self, name: str) -> str:
        return f"{self.stored_folder}/archive/{name}"
