"""Keeps the stack running on a full disk, and brings back what failed once there is room."""

import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from chandlery.adapters import disk_space
from chandlery.adapters.disk_space import DiskLevel
from chandlery.adapters.home import Home
from chandlery.adapters.polling import poll_until
from chandlery.adapters.supervisor import Supervisor
from chandlery.contract.errors import ChandleryError
from chandlery.stack import daemon
from chandlery.stack.progress import print_progress
from chandlery.stack.reserve import START_BYTES, Reserve

_RESERVE_INTERVAL_SECONDS, _PROGRAMS_INTERVAL_SECONDS = 1, 3
_START_PAUSE_SECONDS = 10
_ETCD = "etcd"


@contextmanager
def run(home: Home) -> Iterator[None]:
    """Watches the disks on threads of its own, for the length of a `with` block."""
    keeper, done = DiskKeeper(home), threading.Event()
    keeper.reserve.make_room_to_start()

    def repeat(step: Callable[[], None], interval_seconds: float) -> None:
        while not done.wait(interval_seconds):
            # supervisord is starting or stopping, or the disk is full.
            with suppress(ChandleryError, OSError):
                step()

    steps = {
        keeper.reserve.maintain: _RESERVE_INTERVAL_SECONDS,
        keeper.check_programs: _PROGRAMS_INTERVAL_SECONDS,
    }
    for step in steps.items():
        threading.Thread(target=repeat, args=step, name="disk-keeper", daemon=True).start()
    try:
        yield
    finally:
        done.set()


def has_caused(home: Home, error: Exception) -> bool:
    """Says whether a full disk is the likely cause of an error that would end `up`."""
    # Until the marker exists, `up` only checks its options.
    is_plausible = isinstance(error, OSError) or home.starting_marker.exists()
    # A program that has failed may have given some space back.
    space = disk_space.measure(home, home.root)
    is_short = space.level >= DiskLevel.NEARLY_FULL and space.free_bytes < 2 * START_BYTES
    return is_plausible and (is_short or space.level is DiskLevel.FULL)


def wait_for_room(home: Home, is_cancelled: Callable[[], bool]) -> None:
    print_progress(f"The disk of {home.root} lacks room. Chandlery starts again once it has some.")
    poll_until(is_cancelled, _START_PAUSE_SECONDS, 0.25)
    reserve = Reserve(home)
    poll_until(lambda: is_cancelled() or reserve.can_start(), math.inf, 1)


class DiskKeeper:
    def __init__(self, home: Home) -> None:
        self._home, self.reserve = home, Reserve(home)
        self._levels: dict[str, DiskLevel] = {}

    def check_programs(self) -> None:
        """Ends supervisord's growing pause between starts when a disk has room again."""
        before, self._levels = self._levels, {}
        has_improved = False
        for disk in disk_space.list_disks(self._home):
            was = before.get(disk.name, DiskLevel.OK)
            level = self._levels[disk.name] = disk.space.level_after(was)
            has_improved |= level < was
            if (level is DiskLevel.FULL) != (was is DiskLevel.FULL):
                print_progress(disk.describe(level))
        is_full = self._levels["home"] >= DiskLevel.NEARLY_FULL
        if not ((has_improved or is_full) and daemon.can_adopt(self._home)):
            return
        supervisor = Supervisor(self._home)
        failing = [name for name, state in supervisor.states().items() if state.is_crashing]
        if is_full and _ETCD in failing:
            self.reserve.release_all()  # Each of its log's segments takes 64 MB at once.
        for name in failing if has_improved else ():
            supervisor.retry_now(name)
