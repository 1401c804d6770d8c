import select
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from chandlery.contract.errors import ChandleryError


@contextmanager
def one_line_failures() -> Iterator[None]:
    try:
        yield
        sys.stdout.flush()
    except ChandleryError as error:
        sys.exit(f"chandlery: {error}")
    except OSError as error:
        if isinstance(error, BrokenPipeError) and _has_no_reader(sys.stdout):
            raise  # As after `| head`. Typer exits without a word.
        sys.exit(
            f"chandlery: {error.strerror}: {error.filename}"
            if error.filename
            else f"chandlery: {error}"
        )


def _has_no_reader(stream: TextIO) -> bool:
    watch = select.poll()
    watch.register(stream, select.POLLERR | select.POLLHUP)
    return bool(watch.poll(0))
