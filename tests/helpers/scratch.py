"""Where tests keep their homes: in memory if there is room, since every part of a stack syncs."""

import os
from contextlib import suppress

_MEMORY = "/dev/shm"  # noqa: S108 (only ever the parent of a mkdtemp)
_ROOM = 12 * 2**30


def _scratch() -> str | None:
    with suppress(OSError):
        found = os.statvfs(_MEMORY)
        roomy = found.f_bavail * found.f_frsize >= _ROOM
        if roomy and not found.f_flag & os.ST_NOEXEC and "TMPDIR" not in os.environ:
            return _MEMORY
    return None


SCRATCH = _scratch()
