"""How a deployed process is told to stop, and how it ends."""

import logging
import os
import signal
import threading
from collections.abc import Callable
from typing import NoReturn

from chandlery.contract.errors import ChandleryError

log = logging.getLogger(__name__)


def create_stop_event() -> threading.Event:
    """Returns an event that SIGTERM and SIGINT set.

    A container's first process ignores every signal that it has no handler for."""
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        # In a thread: the handler may have interrupted `stop.wait()` while that holds its lock.
        signal.signal(number, lambda *_: threading.Thread(target=stop.set).start())
    return stop


def run_and_exit(work: Callable[[], None]) -> NoReturn:
    """Runs `work`, and then ends the process at once.

    Python's own shutdown would let other threads write on without the Lease, and may abort when
    it meets one inside a compiled library."""
    try:
        work()
    except Exception as error:
        log.error("%s", error, exc_info=not isinstance(error, ChandleryError))
        os._exit(1)
    os._exit(0)
