"""How current the backup store's copy of the installation's state is."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Self

from pydantic import TypeAdapter

from chandlery.adapters.files import write_private
from chandlery.adapters.home import Home

_FOLDER, _FILE = "recovery", "state-copy.json"
_MAX_WAIT, _MAX_AGE = timedelta(minutes=5), timedelta(minutes=90)


@dataclass(frozen=True)
class StateCopyStatus:
    copied_at: datetime | None = None
    waiting_since: datetime | None = None
    """Since when a copy has been due."""
    problem: str = ""

    @classmethod
    def load(cls, home: Home) -> Self:
        with suppress(FileNotFoundError, ValueError):
            return TypeAdapter(cls).validate_json((home.root / _FOLDER / _FILE).read_bytes())
        return cls()

    def save(self, home: Home) -> None:
        write_private(home.private_folder(_FOLDER) / _FILE, _ADAPTER.dump_json(self).decode())

    @property
    def has_store(self) -> bool:
        return self != StateCopyStatus()

    def describe_problem(self, now: datetime) -> str | None:
        if self.problem:
            cause = f"The installation's state is not reaching the backup store. {self.problem}"
        elif self.waiting_since and now - self.waiting_since > _MAX_WAIT:
            cause = "Copying the installation's state to the backup store is slow."
        elif self.copied_at and now - self.copied_at > _MAX_AGE:
            cause = "The installation's state has missed its hourly copy to the backup store."
        else:
            return None
        return f"{cause} {self.describe_last_copy()}"

    def describe_last_copy(self) -> str:
        if self.copied_at is None:
            return "The store has no copy of it from this server yet."
        return f"The last copy is from {self.copied_at.astimezone(UTC):%Y-%m-%d %H:%M} UTC."


_ADAPTER = TypeAdapter(StateCopyStatus)
