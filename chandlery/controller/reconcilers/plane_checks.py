"""Collects the data plane's checks, which the Status page shows and providers are notified of."""

from collections.abc import Callable, Iterable

from chandlery.contract.kinds import ServiceDataPlane
from chandlery.contract.kinds.data_plane import PlaneCheck
from chandlery.contract.meta import utc_now
from chandlery.controller.context import ControllerContext
from chandlery.controller.reconcilers import backup_copies, disks, recovery_checks

CheckSource = Callable[[ControllerContext, ServiceDataPlane], Iterable[PlaneCheck]]
# Each runs every ten seconds, and must not block. The plane still has the last checks.
_SOURCES: tuple[CheckSource, ...] = (
    disks.check_disks,
    backup_copies.check_store,
    recovery_checks.check_recovery,
    # One line for each source.
)


def update_checks(context: ControllerContext, plane: ServiceDataPlane) -> None:
    checks = [check for source in _SOURCES for check in source(context, plane)]
    for check in checks:
        before = plane.status.check(check.name)
        check.since = before.since if before and before.state == check.state else utc_now()
    plane.status.checks = checks
