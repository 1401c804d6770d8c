"""Provides the controller's work queue, with deduplication, delays and exponential backoff."""

import heapq
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable
from itertools import count
from typing import Generic, TypeVar

K = TypeVar("K", bound=Hashable)

_INITIAL_BACKOFF_SECONDS = 0.5
_MAX_BACKOFF_SECONDS = 30.0


class WorkQueue(Generic[K]):
    """Hands each key to one worker at a time, at the earliest time that was requested.

    A worker serves one pool, so a backlog in one delays no other. A key may change pools.
    """

    def __init__(self, choose_pool: Callable[[K], Hashable] = lambda key: None) -> None:
        self._choose_pool = choose_pool
        self._lock = threading.RLock()
        self._head_changed: dict[Hashable, threading.Condition] = defaultdict(
            lambda: threading.Condition(self._lock)
        )
        self._heaps: dict[Hashable, list[tuple[float, int, K]]] = defaultdict(list)
        self._due_at: dict[K, float] = {}
        self._sequence = count()
        self._processing: dict[K, Hashable] = {}
        self._failures: dict[K, int] = {}

    def add(self, key: K, delay: float = 0) -> None:
        due = time.monotonic() + delay
        with self._lock:
            if due < self._due_at.get(key, float("inf")):
                self._due_at[key] = due
                self._push(key)

    def get(self, pool: Hashable = None) -> K:
        with self._lock:
            heap = self._heaps[pool]
            while True:
                wait = heap[0][0] - time.monotonic() if heap else None
                if wait is None or wait > 0:
                    self._head_changed[pool].wait(wait)
                    continue
                due, _, key = heapq.heappop(heap)
                if self._due_at.get(key) == due and key not in self._processing:
                    del self._due_at[key]
                    self._processing[key] = pool
                    return key

    def is_busy(self, pool: Hashable) -> bool:
        with self._lock:
            return pool in self._processing.values()

    def oldest_due_age(self, pools: Collection[Hashable] = (None,)) -> float:
        """Returns how many seconds the oldest due key has been waiting."""
        with self._lock:
            now = time.monotonic()
            entries = (entry for pool in pools for entry in self._heaps[pool])
            waiting = (due for due, _, key in entries if self._due_at.get(key) == due)
            return max(0.0, now - min(waiting, default=now))

    def done(self, key: K, requeue_after: float | None = None) -> None:
        with self._lock:
            self._failures.pop(key, None)
            self._release(key, requeue_after)

    def retry_with_backoff(self, key: K, requeue_after: float | None = None) -> float:
        """Requeues the key. Returns the delay, which doubles per failure, up to `requeue_after`."""
        with self._lock:
            failures = self._failures[key] = min(self._failures.get(key, -1) + 1, 16)
            backoff = min(_INITIAL_BACKOFF_SECONDS * 2.0**failures, _MAX_BACKOFF_SECONDS)
            if requeue_after is not None:
                backoff = min(backoff, requeue_after)
            self._release(key, backoff)
            return backoff

    def _release(self, key: K, requeue_after: float | None) -> None:
        self._processing.pop(key, None)
        if key in self._due_at:
            self._push(key)
        if requeue_after is not None:
            self.add(key, requeue_after)

    def _push(self, key: K) -> None:
        pool, entry = self._choose_pool(key), (self._due_at[key], next(self._sequence), key)
        heapq.heappush(self._heaps[pool], entry)
        # Idle workers already wait for whatever is due before it.
        if self._heaps[pool][0] is entry:
            self._head_changed[pool].notify_all()
