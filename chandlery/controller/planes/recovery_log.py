"""The home's record of a recovery: which engines to rebuild from backups, and how each went.

Only `chandlery recover` and `restore` start one. It is kept in the home and not in the cluster, so
nobody who may write objects can have an engine's data replaced.
"""

import fcntl
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from pathlib import Path

from pydantic import TypeAdapter

from chandlery.adapters.files import write_private
from chandlery.adapters.home import Home
from chandlery.contract.meta import Json
from chandlery.controller.planes.interface import EngineId

FOLDER = "recovery"
DATA_ID_PREFIX = "recovered-"


@dataclass
class Recovery:
    state_time: datetime
    """When the installation's state was captured."""
    from_store: bool
    fetched: bool
    """Whether every engine's backups have been fetched, or have failed to be."""
    store_changed: bool = False
    """Whether the store was reached at another address, or with other keys, than the state has."""
    planned: bool = False
    """Whether the controller has given every engine that needs one its `Rebuild`."""
    reported: bool = False


class Stage(StrEnum):
    PENDING = "pending"
    RESTORING = "restoring"
    STARTING = "starting"
    STOPPING = "stopping"
    EMPTYING = "emptying"
    """The administrator has given up the data."""
    DONE = "done"
    FAILED = "failed"


@dataclass
class Attempt:
    backup: str
    target_time: datetime | None
    reaches: datetime
    """The moment to which it brings the data back."""
    note: str = ""


@dataclass
class Rebuild:
    engine: EngineId
    stage: Stage = Stage.PENDING
    message: str = "Waiting for the controller."
    data_id: str = field(default_factory=lambda: DATA_ID_PREFIX + secrets.token_hex(6))
    """Names the rebuilt data, which so gets an archive of its own."""
    fetch_error: str = ""
    fetch_problems: list[str] = field(default_factory=list)
    stored_records: dict[str, Json] = field(default_factory=dict)
    """The ServiceBackup that was stored with each backup."""
    attempts: list[Attempt] = field(default_factory=list)
    """What is left to try, best first."""
    notes: list[str] = field(default_factory=list)
    start_deadline: datetime | None = None
    is_waiting: bool = False
    """Whether the message names something that the administrator may have to put right."""

    @property
    def is_active(self) -> bool:
        return self.stage not in (Stage.DONE, Stage.FAILED)

    @property
    def title(self) -> str:
        return f"{self.engine.namespace}/{self.engine.name}"


_RECOVERY, _REBUILD = TypeAdapter(Recovery), TypeAdapter(Rebuild)


@dataclass(frozen=True)
class RecoveryLog:
    home: Home

    def load(self) -> Recovery | None:
        with suppress(FileNotFoundError):
            return _RECOVERY.validate_json((self.home.root / FOLDER / "recovery.json").read_bytes())
        return None

    def save(self, recovery: Recovery) -> None:
        file = self.home.private_folder(FOLDER) / "recovery.json"
        write_private(file, _RECOVERY.dump_json(recovery, indent=1).decode())

    def list_rebuilds(self, namespace: str = "*", name: str = "*") -> list[Rebuild]:
        files = sorted((self.home.root / FOLDER).glob(f"{namespace}.{name}.*.json"))
        return [_REBUILD.validate_json(file.read_bytes()) for file in files]

    def get_rebuild(self, engine: EngineId) -> Rebuild | None:
        with suppress(FileNotFoundError):
            return _REBUILD.validate_json(self._file(engine).read_bytes())
        return None

    def save_rebuild(self, rebuild: Rebuild) -> None:
        self.home.private_folder(FOLDER)
        write_private(self._file(rebuild.engine), _REBUILD.dump_json(rebuild, indent=1).decode())

    def forget(self, engine: EngineId) -> None:
        self._file(engine).unlink(missing_ok=True)

    def has_engine_files(self, engine: EngineId) -> bool:
        return (self.home.root / "engines" / engine.key).exists()

    def has_backup_files(self, engine: EngineId, name: str) -> bool:
        return (self.home.root / "backups" / engine.key / name).exists()

    @contextmanager
    def holding_backups(self) -> Iterator[None]:
        """Keeps the controller from removing backups and WAL. The hold ends with this process."""
        self.home.private_folder("state")
        with self._hold_file.open("a") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield

    def are_backups_held(self) -> bool:
        try:
            with self._hold_file.open() as file:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except FileNotFoundError:
            return False
        except BlockingIOError:
            return True
        return False

    @property
    def _hold_file(self) -> Path:
        return self.home.root / "state" / "backup.lock"

    def _file(self, engine: EngineId) -> Path:
        return self.home.root / FOLDER / f"{engine.key}.json"
