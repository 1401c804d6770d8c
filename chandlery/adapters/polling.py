"""Waiting for a condition, up to a deadline."""

import time
from collections.abc import Callable


def poll_until(done: Callable[[], object], timeout_seconds: float, interval: float = 0.1) -> bool:
    """Calls `done` until its result is true. Returns False if the time runs out first."""
    deadline = time.monotonic() + timeout_seconds
    while not done():
        if time.monotonic() > deadline:
            return False
        time.sleep(interval)
    return True
