"""Parses WAL segment names, and computes an archive's recovery window from them."""

import re
from collections.abc import Callable, Mapping
from datetime import datetime

from chandlery.controller.planes.interface import RecoveryWindow

_SEGMENT_PATTERN = re.compile(r"[0-9A-F]{8}([0-9A-F]{8})([0-9A-F]{8})")
_SEGMENTS_PER_LOG = 256


def segment_number(name: str) -> int | None:
    """Returns a segment's number, ignoring its timeline: numbers continue after a failover."""
    match = _SEGMENT_PATTERN.match(name)
    return int(match[1], 16) * _SEGMENTS_PER_LOG + int(match[2], 16) if match else None


def segment_end_lsn(name: str) -> str:
    """Returns the LSN at which a segment of 16 MiB ends."""
    log, segment = divmod((segment_number(name) or 0) + 1, _SEGMENTS_PER_LOG)
    return f"{log:X}/{segment << 24:X}"


def compute_recovery_window(
    first: int, segments: Mapping[int, str], time_of: Callable[[str], datetime]
) -> RecoveryWindow:
    """Follows an archive from segment `first` to its first gap. `segments` maps number to name."""
    gap = first
    while gap in segments:
        gap += 1
    last = segments[gap - 1] if gap > first else ""
    written_at = time_of(last) if last else None
    if gap > max(segments, default=0):
        return RecoveryWindow(written_at, complete=True, last_file=last)
    timeline = (last or segments[min(number for number in segments if number > gap)])[:8]
    log, segment = divmod(gap, _SEGMENTS_PER_LOG)
    problem = f"The WAL segment {timeline}{log:08X}{segment:08X} is missing from the archive."
    return RecoveryWindow(written_at, complete=False, last_file=last, problem=problem)
