"""Prints the progress of `chandlery up`."""

from contextlib import suppress


def print_progress(*lines: str) -> None:
    with suppress(OSError):  # The terminal may be gone, which is no reason to leave things running.
        print(*lines, sep="\n", flush=True)
