import sys
from collections.abc import Iterator
from contextlib import contextmanager

from contract.errors import ChandleryError


@contextmanager
def one_line_failures() -> Iterator[None]:
    try:
        yield
    except ChandleryError as error:
        sys.exit(f"chandlery: {error}")
    except OSError as error:
        sys.exit(
            f"chandlery: {error.strerror}: {error.filename}"
            if error.filename
            else f"chandlery: {error}"
        )
