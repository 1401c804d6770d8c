"""Publishes the free space of a local plane's disks, and stops work that would fill them."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from chandlery.adapters import disk_space
from chandlery.adapters.disk_space import Disk, DiskLevel
from chandlery.contract.kinds import ManagedService, ServiceBackup, ServiceDataPlane
from chandlery.contract.kinds.data_plane import CheckState, DiskStatus, PlaneCheck
from chandlery.contract.meta import utc_now
from chandlery.contract.names import derived_name, digest, is_dns_label
from chandlery.contract.rules.disks import CHECK_PREFIX
from chandlery.controller.context import ControllerContext
from chandlery.controller.planes.interface import DriverError

_LEVEL_NAMES = {
    DiskLevel.OK: "Ok",
    DiskLevel.LOW: "Low",
    DiskLevel.NEARLY_FULL: "NearlyFull",
    DiskLevel.FULL: "Full",
}
_LEVELS_BY_NAME = {name: level for level, name in _LEVEL_NAMES.items()}
_STATES = {DiskLevel.OK: CheckState.OK, DiskLevel.LOW: CheckState.WARNING}
# A smaller change of the free space is not worth a write.
_MIN_CHANGE_SHARE = 0.02
_MAX_NAME_LENGTH = 50
_RETRY_INTERVAL = timedelta(hours=1)


def check_disks(context: ControllerContext, plane: ServiceDataPlane) -> Iterator[PlaneCheck]:
    """Updates `status.disks`, and yields a check for each disk."""
    if context.plane.home is None:
        return
    published = {disk.folders[0]: disk for disk in plane.status.disks}
    plane.status.disks = []
    for disk in disk_space.list_disks(context.plane.home):
        before, check = published.get(disk.name), plane.status.check(_get_check_name(disk))
        level = disk.space.level_after(_LEVELS_BY_NAME[before.level] if before else DiskLevel.OK)
        status = _build_status(disk, level)
        if before and check and _is_close(before, status):
            status = before
        else:
            check = _build_check(disk, level)
        plane.status.disks.append(status)
        yield check


def require_room(context: ControllerContext, subject: str, folder: str = "engines") -> None:
    """Raises `DriverError` if the disk of one of the home's folders is nearly full.

    Call it at every poll of a job that copies data, to give that up before it fills the disk.
    """
    if home := context.plane.home:
        try:
            disk_space.require_room(home, home.root / folder, subject)
        except disk_space.DiskSpaceError as error:
            raise DriverError(str(error)) from error


def name_backup_retry(
    context: ControllerContext, service: ManagedService, backups: Sequence[ServiceBackup]
) -> str | None:
    """Returns the name of a backup to take now, if the last one lacked room and there is some."""
    own, home = [b for b in backups if b.spec.service_uid == service.uid], context.plane.home
    if not (home and own and own[-1].status.backup.message.endswith(disk_space.NO_ROOM_REMEDY)):
        return None
    failed, sizes = own[-1], [backup.status.backup.size_bytes or 0 for backup in own]
    space = disk_space.measure(home, home.root / "backups")
    # A backup that does not fit gives the room back when it fails, and must not run all the time.
    was_retry = len(own) > 1 and failed.name == _name_retry(service, own[-2])
    is_soon = was_retry and utc_now() - failed.created_at < _RETRY_INTERVAL
    if is_soon or space.spare_bytes <= max(sizes) + space.nearly_full_bytes // 4:
        return None
    return _name_retry(service, failed)


def _name_retry(service: ManagedService, failed: ServiceBackup) -> str:
    return derived_name(f"{service.name}-retry", failed.uid)


def _build_status(disk: Disk, level: DiskLevel) -> DiskStatus:
    return DiskStatus(
        folders=list(disk.folders),
        level=_LEVEL_NAMES[level],
        total_bytes=disk.space.total_bytes,
        free_bytes=disk.space.free_bytes,
        spare_bytes=disk.space.spare_bytes if level < DiskLevel.NEARLY_FULL else 0,
    )


def _is_close(before: DiskStatus, after: DiskStatus) -> bool:
    allowed = max(before.free_bytes, before.total_bytes // 20) * _MIN_CHANGE_SHARE
    return (
        (before.folders, before.level) == (after.folders, after.level)
        and abs(after.free_bytes - before.free_bytes) <= allowed
        and abs(after.total_bytes - before.total_bytes) <= allowed
    )


def _build_check(disk: Disk, level: DiskLevel) -> PlaneCheck:
    return PlaneCheck(
        name=_get_check_name(disk),
        title="Disk space",
        purpose=f"For {disk_space.join_words(list(disk.folders))}",
        state=_STATES.get(level, CheckState.CRITICAL),
        message=disk.describe(level),
    )


def _get_check_name(disk: Disk) -> str:
    is_plain = is_dns_label(disk.name, _MAX_NAME_LENGTH)
    return CHECK_PREFIX + (disk.name if is_plain else digest(disk.name))
