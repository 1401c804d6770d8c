"""Follows how much is written to the engines' disk, at the cost of one system call a tick."""

import logging
import shutil
import threading
import time
from collections.abc import Callable, Hashable
from contextlib import suppress

from chandlery.adapters import disk_space
from chandlery.adapters.home import Home
from chandlery.contract.quantities import MIB
from chandlery.contract.rules.storage_blocks import DiskState

_IDLE_TICK_SECONDS, _BUSY_TICK_SECONDS = 0.2, 0.05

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
        return DiskState(space.free_bytes, space.nearly_full_bytes)

    def _run(self) -> None:
        last_free, state, moved_at_state = None, None, 0
        while listeners := self._list_listeners():
            moved_before = self._moved_bytes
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
            is_busy = self._moved_bytes - moved_before >= MIB
            time.sleep(_BUSY_TICK_SECONDS if is_busy else _IDLE_TICK_SECONDS)

    def _list_listeners(self) -> list[Listener]:
        with self._lock:
            self._is_running = bool(self._listeners)
            return list(self._listeners.values())
