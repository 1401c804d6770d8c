"""Polls until a condition holds."""

import time

# A bound on a hang, not on speed: nothing here asserts how long anything takes.
WAIT_TIMEOUT_SECONDS = 90


def eventually(check):
    """Repeats `check` until it returns something true and no assertion in it fails."""
    deadline, pause = time.monotonic() + WAIT_TIMEOUT_SECONDS, 0.1
    while True:
        try:
            result = check()
            assert result, f"{check.__qualname__} stayed {result!r}"
            return result
        except AssertionError:
            if time.monotonic() > deadline:
                raise
        # Looking too often takes the processor from what is being waited for.
        time.sleep(pause := min(pause * 1.2, 0.7))
