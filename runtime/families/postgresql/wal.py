"""The names of WAL segments, and how far a run of them goes."""

import re
from collections.abc import Container

_SEGMENT = re.compile(r"[0-9A-F]{8}([0-9A-F]{8})([0-9A-F]{8})")
_SEGMENTS_A_LOG = 256


def number_of(name: str) -> int | None:
    """Whatever its timeline: after a failover the numbers go on."""
    match = _SEGMENT.match(name)
    return int(match[1], 16) * _SEGMENTS_A_LOG + int(match[2], 16) if match else None


def first_gap(numbers: Container[int], start: int) -> int:
    while start in numbers:
        start += 1
    return start
