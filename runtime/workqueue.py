import heapq
import threading
import time
from collections.abc import Hashable
from itertools import count
from typing import Generic, TypeVar

K = TypeVar("K", bound=Hashable)

_FIRST_BACKOFF_SECONDS = 0.5
_LONGEST_BACKOFF_SECONDS = 30.0


class WorkQueue(Generic[K]):
    """Hands each key to one worker at a time, at the earliest moment that anyone asked for."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._due: dict[K, float] = {}
        self._heap: list[tuple[float, int, K]] = []
        self._order = count()
        self._taken: set[K] = set()
        self._failures: dict[K, int] = {}

    def add(self, key: K, delay: float = 0) -> None:
        due = time.monotonic() + delay
        with self._changed:
            if due < self._due.get(key, float("inf")):
                self._due[key] = due
                self._offer(key)

    def take(self) -> K:
        with self._changed:
            while True:
                wait = self._heap[0][0] - time.monotonic() if self._heap else None
                if wait is None or wait > 0:
                    self._changed.wait(wait)
                    continue
                due, _, key = heapq.heappop(self._heap)
                if self._due.get(key) == due and key not in self._taken:
                    del self._due[key]
                    self._taken.add(key)
                    return key

    def longest_wait(self) -> float:
        """Seconds since the oldest key that nobody has taken up fell due."""
        with self._changed:
            now = time.monotonic()
            return max(0.0, now - min(self._due.values(), default=now))

    def done(self, key: K, again_in: float | None = None) -> None:
        with self._changed:
            self._failures.pop(key, None)
            self._release(key, again_in)

    def failed(self, key: K, again_in: float | None = None) -> None:
        """Tries again after a pause that doubles with each failure, or sooner if asked to."""
        with self._changed:
            failures = self._failures[key] = min(self._failures.get(key, -1) + 1, 16)
            backoff = _FIRST_BACKOFF_SECONDS * 2**failures
            self._release(
                key, min(backoff, again_in or _LONGEST_BACKOFF_SECONDS, _LONGEST_BACKOFF_SECONDS)
            )

    def _release(self, key: K, again_in: float | None) -> None:
        self._taken.discard(key)
        if key in self._due:
            self._offer(key)
        if again_in is not None:
            self.add(key, again_in)

    def _offer(self, key: K) -> None:
        heapq.heappush(self._heap, (self._due[key], next(self._order), key))
        self._changed.notify_all()
