"""How each process begins and ends."""

import logging
import os
import signal
import threading
from collections.abc import Callable
from typing import NoReturn

from chandlery.contract.errors import ChandleryError

log = logging.getLogger(__name__)


def set_up_django() -> None:
    import django  # The controller does without.

    os.environ.update(DJANGO_SETTINGS_MODULE="console.settings", CHANDLERY_DEPLOYED="on")
    django.setup()
    logging.captureWarnings(capture=True)


def create_stop_event() -> threading.Event:
    """A container's first process ignores every signal that it has no handler for."""
    stop = threading.Event()
    for each in (signal.SIGTERM, signal.SIGINT):
        # In a thread: the handler may have interrupted `stop.wait()` while that holds its lock.
        signal.signal(each, lambda *_: threading.Thread(target=stop.set).start())
    return stop


def run_and_exit(work: Callable[[], None]) -> NoReturn:
    """Ends the process at once. Python's own shutdown would let other threads write on without
    the Lease, and may abort when it meets one inside a compiled library."""
    try:
        work()
    except Exception as error:
        log.error("%s", error, exc_info=not isinstance(error, ChandleryError))
        os._exit(1)
    os._exit(0)
