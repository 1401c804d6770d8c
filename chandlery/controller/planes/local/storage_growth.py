"""Follows how much a service adds to a disk that has no room."""

from collections import deque

from chandlery.contract.rules.storage_blocks import Growth

_BURST_SECONDS, _RECENT_SECONDS = 3, 600


class GrowthTracker:
    """Counts growth from the lowest size, so that removing data first buys no credit."""

    def __init__(self) -> None:
        # By time, the recent sizes that no later one has undercut. The first is the lowest.
        self._lows = deque[tuple[float, int]]()
        self._lowest_bytes: int | None = None

    def add(self, seconds: float, size_bytes: int, *, nearly_full: bool) -> Growth:
        if self._lowest_bytes is None or size_bytes < self._lowest_bytes:
            self._lowest_bytes = size_bytes
        total = size_bytes - self._lowest_bytes if nearly_full else 0
        if not nearly_full:
            self._lowest_bytes = None
        while self._lows and self._lows[-1][1] >= size_bytes:
            self._lows.pop()
        self._lows.append((seconds, size_bytes))
        while self._lows[0][0] < seconds - _RECENT_SECONDS:
            self._lows.popleft()
        before_burst = next(size for at, size in self._lows if at >= seconds - _BURST_SECONDS)
        return Growth(size_bytes - before_burst, size_bytes - self._lows[0][1], total)

    def reset(self) -> None:
        self._lows.clear()
        self._lowest_bytes = None
