"""Follows how much is written to the engines' disk, at the cost of one system call a tick."""

import logging
import shutil
import threading
import time
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import replace

from chandlery.adapters import disk_space
from chandlery.adapters.disk_space import DiskLevel
from chandlery.adapters.home import Home
from chandlery.contract.quantities import MIB
from chandlery.contract.rules.storage_blocks import DiskState

_TICK_SECONDS = 0.2

Listener = Callable[[DiskState, int], None]
"""Takes the disk's state, and by how many bytes its use has moved, up or down, in all."""

log = logging.getLogger(__name__)


class DiskActivity:
    """Calls its listeners at every tick, on a thread that runs while there are any."""

    def __init__(self, home: Home) -> None:
        self._home, self._folder = home, home.root / "engines"
        self._listeners: dict[Hashable, Listener] = {}
        self._lock = threading.Lock()
        self._is_running = False
        self._moved_bytes = 0

    def subscribe(self, key: Hashable, listener: Listener) -> None:
        with self._lock:
            self._listeners[key] = listener
            if not self._is_running:
                self._is_running = True
                threading.Thread(target=self._run, name="disk-activity", daemon=True).start()

    def unsubscribe(self, key: Hashable) -> None:
        with self._lock:
            self._listeners.pop(key, None)

    def read_state(self) -> DiskState:
        space = disk_space.measure(self._home, self._folder)
        # A service that writes into the files that it has does not use up inodes.
        space = replace(space, total_inodes=0)
        has_room = space.level_after(DiskLevel.NEARLY_FULL) < DiskLevel.NEARLY_FULL
        return DiskState(space.free_bytes, space.spare_bytes, has_room)

    def _run(self) -> None:
        last_free, state, moved_at_state = None, None, 0
        while listeners := self._list_listeners():
            with suppress(OSError):  # The folder is being mounted again, or has gone.
                free = shutil.disk_usage(self._folder).free
                self._moved_bytes += 0 if last_free is None else abs(free - last_free)
                last_free = free
                if state is None or self._moved_bytes - moved_at_state >= MIB:
                    state, moved_at_state = self.read_state(), self._moved_bytes
                for listener in listeners:
                    try:
                        listener(state, self._moved_bytes)
                    except RuntimeError:
                        log.exception("No thread could be started to measure an engine's storage")
            time.sleep(_TICK_SECONDS)

    def _list_listeners(self) -> list[Listener]:
        with self._lock:
            self._is_running = bool(self._listeners)
            return list(self._listeners.values())
