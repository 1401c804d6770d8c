"""Notices from their cgroups' counters that the kernel has killed members' processes for memory.

A member is usually back within seconds, and PostgreSQL's main process does not even end. So the
last kill is recorded, and reported for a while.
"""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from chandlery.adapters.files import write_private
from chandlery.contract.meta import utc_now
from chandlery.controller.planes.failures import MemoryKill
from chandlery.controller.planes.local.layout import EngineLayout, member_part


@dataclass
class _Record:
    counts: dict[str, int] = field(default_factory=dict)
    """Each member's counter as last read. It starts again at 0 with a new cgroup."""
    last: dict[str, MemoryKill] = field(default_factory=dict)


_RECORD_ADAPTER = TypeAdapter(_Record)


def find_last_kill(layout: EngineLayout) -> MemoryKill | None:
    kills = _update_record(layout, layout.ordinals).last.values()
    return max(kills, key=lambda kill: kill.noticed_at, default=None)


def was_killed(layout: EngineLayout, ordinal: int, within_seconds: int) -> bool:
    kill = _update_record(layout, [ordinal]).last.get(layout.member_name(ordinal))
    return kill is not None and utc_now() - kill.noticed_at < timedelta(seconds=within_seconds)


def _update_record(layout: EngineLayout, ordinals: Iterable[int]) -> _Record:
    file, cgroups = layout.root / "memory-kills.json", layout.plane.supervisor.cgroups
    record, changed = _read_record(file), False
    for ordinal in ordinals:
        member = layout.member_name(ordinal)
        count = cgroups.count_memory_kills(layout.program_name(member_part(ordinal)))
        if count != record.counts.get(member, 0):
            record.counts[member], changed = count, True
            if count:
                memory = layout.engine.configuration.memory
                record.last[member] = MemoryKill(member, memory, utc_now())
    if changed:
        with suppress(OSError):  # A full disk is reported elsewhere.
            write_private(file, _RECORD_ADAPTER.dump_json(record).decode())
    return record


def _read_record(file: Path) -> _Record:
    with suppress(FileNotFoundError, ValidationError):
        return _RECORD_ADAPTER.validate_json(file.read_bytes())
    return _Record()
