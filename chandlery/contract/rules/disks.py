"""Checks that the disk of a data plane's engines has room for new members and copies of data.

Booked storage is a limit, and is not allocated. Only what is about to be written must be free.
"""

from collections.abc import Iterable, Iterator

from chandlery.contract.errors import Problem
from chandlery.contract.kinds import ServiceDataPlane
from chandlery.contract.kinds.data_plane import CheckState, PlaneCheck
from chandlery.contract.quantities import MIB, format_bytes
from chandlery.contract.reasons import Reason

NEW_MEMBER_BYTES = 128 * MIB
"""About what an empty member takes."""
CHECK_PREFIX = "disk-"


def disk_problems(
    plane: ServiceDataPlane, needed_bytes: int, promised_bytes: int = 0
) -> Iterator[Problem]:
    """Yields a problem unless `needed_bytes` fit beside what others are about to write."""
    for disk in plane.status.disks:
        spare = max(disk.spare_bytes - promised_bytes, 0)
        if "engines" in disk.folders and spare < needed_bytes:
            # The free space is left out, or each change of it would rewrite a waiting service.
            cause = (
                f"This needs about {format_bytes(needed_bytes)} of disk space to start,"
                " and the server has less to spare."
                if disk.spare_bytes
                else "The server's disk is nearly full."
            )
            yield Problem(Reason.DISK_FULL, f"{cause} A provider must make room on it.")


def list_disk_warnings(planes: Iterable[ServiceDataPlane]) -> list[PlaneCheck]:
    """Returns the checks of the disks that are low on space, or worse."""
    return [
        check
        for plane in planes
        for check in plane.status.checks
        if check.name.startswith(CHECK_PREFIX) and check.state is not CheckState.OK
    ]
