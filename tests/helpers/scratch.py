"""Chooses where tests keep their homes: in memory if there is room, since stacks fsync often."""

import os
from contextlib import suppress

_MEMORY = "/dev/shm"  # noqa: S108 (only ever the parent of a mkdtemp)
_MIN_FREE_BYTES = 12 * 2**30


def _scratch() -> str | None:
    with suppress(OSError):
        stats = os.statvfs(_MEMORY)
        has_room = stats.f_bavail * stats.f_frsize >= _MIN_FREE_BYTES
        if has_room and not stats.f_flag & os.ST_NOEXEC and "TMPDIR" not in os.environ:
            return _MEMORY
    return None


SCRATCH = _scratch()
