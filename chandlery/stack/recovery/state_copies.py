"""The copies of the installation's state in the backup store: their names, and which are kept."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Self

from chandlery.adapters.encrypted_store import EncryptedStore

_FOLDER = "installation"
_NAME = re.compile(r"(?P<number>\d{10})-(?P<time>\d{8}T\d{6})Z-(?P<writer>[0-9a-f]+)")
_KEEP_NEWEST = 10
_MAX_AGE = timedelta(days=35)
_KEEP_ONE_PER = ((timedelta(days=1), "%Y%m%d%H"), (_MAX_AGE, "%Y%m%d"))


@dataclass(frozen=True, order=True)
class StateCopy:
    number: int
    """Counts up, so that a clock that was set wrong cannot make an old copy the newest."""
    time: datetime
    writer: str
    """Tells the copies of a recovered home from those of the home before it."""

    @classmethod
    def parse(cls, name: str) -> Self | None:
        if not (match := _NAME.fullmatch(name)):
            return None
        try:
            time = datetime.strptime(match["time"], "%Y%m%dT%H%M%S").replace(tzinfo=UTC)
        except ValueError:
            return None
        return cls(int(match["number"]), time, match["writer"])

    @property
    def name(self) -> str:
        return f"{self.number:010}-{self.time:%Y%m%dT%H%M%S}Z-{self.writer}"

    @property
    def object_name(self) -> str:
        return f"{_FOLDER}/{self.name}.tar.gz"


def list_copies(store: EncryptedStore) -> list[StateCopy]:
    """Lists the copies, newest first."""
    names = (item.key.removeprefix(f"{_FOLDER}/") for item in store.list_objects(_FOLDER))
    copies = (StateCopy.parse(name.removesuffix(".tar.gz")) for name in names)
    return sorted(filter(None, copies), reverse=True)


def list_expired(copies: Sequence[StateCopy], writer: str, now: datetime) -> list[StateCopy]:
    """Lists the copies that retention does not keep.

    An earlier home's expire by age alone, so that a recovery from the wrong copy can be repeated.
    """
    own = sorted((copy for copy in copies if copy.writer == writer), reverse=True)
    kept = set(own[:_KEEP_NEWEST])
    for period, slot in _KEEP_ONE_PER:
        recent = (copy for copy in reversed(own) if now - copy.time < period)
        kept.update({f"{copy.time:{slot}}": copy for copy in recent}.values())
    kept.update(copy for copy in copies if copy.writer != writer and now - copy.time < _MAX_AGE)
    return [copy for copy in copies if copy not in kept]
