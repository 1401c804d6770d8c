"""Fills the server's time zone tables from the `tzdata` package.

`mysql_tzinfo_to_sql` cannot read that package's files, which give recent years only as a rule.
"""

import struct
from bisect import bisect_left
from collections import defaultdict
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files
from io import BytesIO
from itertools import pairwise
from zoneinfo import ZoneInfo

import tzdata  # type: ignore[import-untyped]
from pymysql.cursors import Cursor

VERSION: str = tzdata.IANA_VERSION
_END_TIMESTAMP = int(datetime(2100, 1, 1, tzinfo=UTC).timestamp())
# The servers refuse a zone with many more. Palestine's reach that number after 2070.
_MAX_TRANSITIONS = 275
# No rule changes the offset and changes it back within this many seconds.
_SCAN_STEP_SECONDS = 120 * 86400
_TZIF_HEADER = struct.Struct(">20x6l")

_TransitionType = tuple[int, bool, str]
"""The offset in seconds, whether it is daylight saving time, and the abbreviation."""


def load(cursor: Cursor) -> None:
    tables = _build_tables()
    # Below the lowest max_allowed_packet that a tenant may set.
    cursor.max_stmt_length = 60_000  # type: ignore[misc]
    # MariaDB's tables have no transactions, so the lock keeps a session from seeing half of them.
    cursor.execute("SET autocommit = 0")
    cursor.execute("LOCK TABLES " + ", ".join(f"mysql.{table} WRITE" for table in tables))
    for table, rows in tables.items():
        cursor.execute(f"DELETE FROM mysql.{table}")
        placeholders = ", ".join(["%s"] * len(rows[0]))
        cursor.executemany(f"INSERT INTO mysql.{table} VALUES ({placeholders})", rows)
    for statement in ("COMMIT", "UNLOCK TABLES", "SET autocommit = 1"):
        cursor.execute(statement)


@cache
def _build_tables() -> dict[str, list[tuple[object, ...]]]:
    names_by_file = defaultdict(list)
    for name in files("tzdata").joinpath("zones").read_text().split():
        names_by_file[files("tzdata.zoneinfo").joinpath(name).read_bytes()].append(name)
    tables: dict[str, list[tuple[object, ...]]] = defaultdict(list)
    for zone, (file, names) in enumerate(names_by_file.items(), 1):
        transitions = _compute_transitions(file)
        types = list(dict.fromkeys(transitions.values()))
        tables["time_zone"].append((zone, "N"))
        tables["time_zone_name"] += [(name, zone) for name in names]
        tables["time_zone_transition_type"] += [
            (zone, number, *kind) for number, kind in enumerate(types)
        ]
        tables["time_zone_transition"] += [
            (zone, time, types.index(kind)) for time, kind in transitions.items()
        ]
    return tables


def _compute_transitions(file: bytes) -> dict[int, _TransitionType]:
    """Maps the timestamp of each transition to the type that applies from then on."""
    zone = ZoneInfo.from_file(BytesIO(file))

    def type_at(timestamp: int) -> _TransitionType:
        local = datetime.fromtimestamp(timestamp, zone)
        offset = local.utcoffset()
        assert offset is not None
        return int(offset.total_seconds()), bool(local.dst()), local.tzname() or ""

    def change_between(start: int, end: int) -> int:
        # Rules change the offset only on a whole quarter of an hour.
        candidates, before = range(start - start % 900 + 900, end + 900, 900), type_at(start)
        return candidates[bisect_left(candidates, True, key=lambda time: type_at(time) != before)]

    # The servers convert no time before 1970. A day earlier, it has begun in no zone.
    times = [
        -86400,
        *(time for time in _parse_transition_times(file) if -86400 < time < _END_TIMESTAMP),
    ]
    has_rule = b"," in file.rsplit(b"\n", 2)[-2]
    for start, end in pairwise(
        range(times[-1], _END_TIMESTAMP, _SCAN_STEP_SECONDS) if has_rule else ()
    ):
        if type_at(start) != type_at(end):
            times.append(change_between(start, end))
    return {time: type_at(time) for time in times[:_MAX_TRANSITIONS]}


def _parse_transition_times(file: bytes) -> tuple[int, ...]:
    """Returns the transition times of a TZif file's second block, as in RFC 8536."""
    universal, standard, leaps, times, types, characters = _TZIF_HEADER.unpack_from(file)
    second = (
        _TZIF_HEADER.size + 5 * times + 6 * types + characters + 8 * leaps + standard + universal
    )
    times = _TZIF_HEADER.unpack_from(file, second)[3]
    return struct.unpack_from(f">{times}q", file, second + _TZIF_HEADER.size)
