"""Fetches, on a thread, what a restore or a drill needs and the home lacks."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future

from chandlery.controller.planes.interface import DriverError
from chandlery.controller.planes.local.stores import fetch
from chandlery.controller.planes.local.stores.deletions import PendingDeletions
from chandlery.controller.planes.local.stores.engine_copier import EngineCopier
from chandlery.controller.planes.local.stores.task import describe_error

_RETRY_SECONDS = 60


class RestoreFetcher:
    """One engine's. Several restores may poll it."""

    def __init__(
        self, copier: EngineCopier, deletions: PendingDeletions, on_fetched: Callable[[], None]
    ) -> None:
        self._copier, self._deletions, self._on_fetched = copier, deletions, on_fetched
        self._lock, self._one_at_a_time = threading.Lock(), threading.Lock()
        self._fetches: dict[str, Future[None]] = {}
        self._damaged: set[str] = set()
        self._unreachable_until = 0.0

    def poll(self, backup: str) -> bool:
        with self._lock:
            if running := self._fetches.get(backup):
                if not running.done():
                    return False
                error = self._fetches.pop(backup).exception()
                if isinstance(error, Exception) and not self._has_folder(backup):
                    raise DriverError(
                        f"{backup} is not on the server, and was not fetched."
                        f" {describe_error(error)}"
                    ) from error
            if self._has_folder(backup) and not self._may_lack_archive_files():
                return True
            self._fetches[backup] = future = Future[None]()
            threading.Thread(target=self._run, args=(backup, future), daemon=True).start()
            return False

    def _has_folder(self, backup: str) -> bool:
        return (self._copier.names.local_backups / backup).is_dir()

    def _may_lack_archive_files(self) -> bool:
        # A store that is down must not hold up a restore from the server's own copy.
        if self._copier.destination.probe.last_error or time.monotonic() < self._unreachable_until:
            return False
        return not self._copier.is_listed or bool(self._list_missing())

    def _list_missing(self) -> set[str]:
        stored = set(self._copier.stored_files) - self._deletions.archive_files - self._damaged
        return fetch.list_missing(self._copier.names, stored)

    def _run(self, backup: str, future: Future[None]) -> None:
        store, names = self._copier.store, self._copier.names
        try:
            with self._one_at_a_time:
                try:
                    self._copier.list_store()
                    if not self._has_folder(backup):
                        self._damaged = set()
                    damaged = fetch.fetch_archive_files(store, names, self._list_missing())
                    self._damaged |= damaged.keys()
                    if not self._has_folder(backup):
                        fetch.fetch_backup(store, names, backup)
                finally:
                    self._on_fetched()
        except Exception as error:
            self._unreachable_until = time.monotonic() + _RETRY_SECONDS
            future.set_exception(error)
        else:
            future.set_result(None)
