"""Calls external servers on background threads, so that a slow one blocks no worker."""

import logging
import threading
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

from cachetools import TTLCache

from chandlery.controller.decision_log import current_reconciler

T = TypeVar("T")
MAX_THREADS_PER_SERVER = 4
_MAX_RESULTS, _RESULT_TTL_SECONDS = 10_000, 3600

log = logging.getLogger(__name__)


class BackgroundCalls(Generic[T]):
    """Runs one call at a time per object, and a few per server. If a result is lost, as after a
    restart, the reconciler repeats the call."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._queues: dict[str, deque[Callable[[], None]]] = defaultdict(deque)
        self._thread_counts = Counter[str]()
        self._in_flight: set[str] = set()
        self._results: TTLCache[str, tuple[Hashable, T]] = TTLCache(
            _MAX_RESULTS, _RESULT_TTL_SECONDS
        )

    def poll(self, uid: str, token: Hashable) -> tuple[bool, T | None]:
        """Returns whether the object has a call in flight, and the result for `token`, if any.

        The result stays until the next call, in case recording it fails.
        """
        with self._lock:
            stored = self._results.get(uid)
            return uid in self._in_flight, stored[1] if stored and stored[0] == token else None

    def discard_result(self, uid: str) -> None:
        with self._lock:
            self._results.pop(uid, None)

    def start(
        self,
        server: str,
        uid: str,
        token: Hashable,
        work: Callable[[], T],
        on_done: Callable[[], None],
    ) -> None:
        reconciler = current_reconciler.get()

        def run() -> None:
            current_reconciler.set(reconciler)
            try:
                result = work()
            except Exception:
                # Skip `on_done`, or the call would be retried at once.
                log.exception("A call to an outside server failed")
                with self._lock:
                    self._in_flight.discard(uid)
                return
            with self._lock:
                self._results[uid] = token, result
                self._in_flight.discard(uid)
            on_done()

        with self._lock:
            self._in_flight.add(uid)
            self._results.pop(uid, None)
            self._queues[server].append(run)
            if self._thread_counts[server] < MAX_THREADS_PER_SERVER:
                self._thread_counts[server] += 1
                threading.Thread(target=self._drain, args=(server,), daemon=True).start()

    def _drain(self, server: str) -> None:
        while True:
            with self._lock:
                if not self._queues[server]:
                    self._thread_counts[server] -= 1
                    if not self._thread_counts[server]:
                        del self._thread_counts[server], self._queues[server]
                    return
                run = self._queues[server].popleft()
            run()
