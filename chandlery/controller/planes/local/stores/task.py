"""Work that runs on a thread whenever it is asked for, and is retried until it succeeds."""

import logging
import threading
import time
from collections.abc import Callable

from chandlery.contract.errors import ChandleryError

_RETRY_SECONDS = 4

log = logging.getLogger(__name__)


def describe_error(error: Exception) -> str:
    """Returns a sentence that tenants may read, without this machine's paths."""
    if isinstance(error, ChandleryError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"A backup's files could not be copied: {error.strerror}."
    log.error("Copying backups failed", exc_info=error)
    return "Copying backups failed unexpectedly. The controller's log has the details."


class RetriedTask:
    def __init__(self, name: str, work: Callable[[], None], interval_seconds: float) -> None:
        """The task also runs once in every interval."""
        self._name, self._work, self._interval_seconds = name, work, interval_seconds
        self._is_requested, self._due_at, self._failures = False, 0.0, 0
        self.is_running = self.has_succeeded = False
        self.last_error: str | None = None

    @property
    def problem(self) -> str | None:
        """The last error, unless the next attempt may yet show that it was a passing one."""
        return self.last_error if self._failures > 1 else None

    def request(self) -> None:
        self._is_requested = True

    def poll(self) -> None:
        is_due = time.monotonic() >= self._due_at or (self._is_requested and not self._failures)
        if is_due and not self.is_running:
            self._is_requested = False
            thread = threading.Thread(target=self._run, name=self._name, daemon=True)
            self.is_running = True
            try:
                thread.start()
            except RuntimeError:  # The machine has no thread to spare just now.
                self.is_running, self._is_requested = False, True

    def _run(self) -> None:
        try:
            self._work()
        except Exception as error:
            if (message := describe_error(error)) != self.last_error:
                log.warning("%s failed, and is retried: %s", self._name, message)
            self.last_error, self._failures = message, self._failures + 1
            self.has_succeeded = False
        else:
            self.last_error, self._failures, self.has_succeeded = None, 0, True
        finally:
            pause = _RETRY_SECONDS if self._failures else self._interval_seconds
            self._due_at, self.is_running = time.monotonic() + pause, False
