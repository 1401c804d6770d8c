"""Turns expected errors into a one-line message and a failing exit code."""

import select
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from chandlery.contract.errors import ChandleryError


@contextmanager
def exit_on_error() -> Iterator[None]:
    try:
        yield
        sys.stdout.flush()
    except ChandleryError as error:
        sys.exit(f"chandlery: {error}")
    except OSError as error:
        if isinstance(error, BrokenPipeError) and _is_pipe_closed(sys.stdout):
            raise  # As after `| head`. Typer exits without a word.
        cause = f"{error.strerror}: {error.filename}" if error.filename else error
        sys.exit(f"chandlery: {cause}")


def _is_pipe_closed(stream: TextIO) -> bool:
    watch = select.poll()
    watch.register(stream, select.POLLERR | select.POLLHUP)
    return bool(watch.poll(0))
