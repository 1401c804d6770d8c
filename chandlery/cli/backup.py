"""`chandlery backup` and `restore`. They import lazily, so that `--help` answers at once."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from chandlery.cli.failures import exit_on_error


def backup(
    file: Annotated[Path, typer.Argument(help="A new file, such as chandlery.tar.gz.")],
) -> None:
    """Write all of the installation in CHANDLERY_HOME to one file, running or stopped."""
    from chandlery.adapters.home import Home
    from chandlery.stack.backup.create import back_up_home

    with exit_on_error(), clean_up_on_signal():
        print(*back_up_home(Home.from_environment(), file), sep="\n")


def restore(
    file: Annotated[Path, typer.Argument(help="What `chandlery backup` wrote.")],
) -> None:
    """Make a new CHANDLERY_HOME from such a file. For one database, see `operate`."""
    from chandlery.adapters.home import Home
    from chandlery.stack.backup.restore import restore_home

    with exit_on_error(), clean_up_on_signal():
        print(*restore_home(Home.from_environment(), file), sep="\n")


@contextmanager
def clean_up_on_signal() -> Iterator[None]:
    """Exits cleanly on SIGTERM and SIGHUP, so that no temporary file with secrets is left."""
    previous = {
        signum: signal.signal(signum, lambda number, _: sys.exit(128 + number))
        for signum in (signal.SIGTERM, signal.SIGHUP)
    }
    try:
        yield
    finally:
        for signum, handler in previous.items():
            signal.signal(signum, handler)
