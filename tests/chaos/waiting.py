"""Polling helpers, and the errors that end a scenario."""

import time

import psycopg

from chandlery.adapters.kube.errors import ClusterUnavailableError
from chandlery.adapters.supervisor import SupervisorUnavailableError

# Only a hang should reach this, even on a busy machine.
TIMEOUT_SECONDS = 600
_OUTAGE_ERRORS = (ClusterUnavailableError, SupervisorUnavailableError, psycopg.OperationalError)


class InvariantError(Exception):
    """An invariant was violated."""


class UnsupportedFaultError(Exception):
    """The fault cannot be injected on this machine."""


def require(condition, message):
    if not condition:
        raise InvariantError(message)


def wait_for(what, probe):
    """Polls until `probe` returns a true value, retrying after outages and `InvariantError`."""
    deadline, pause, last = time.monotonic() + TIMEOUT_SECONDS, 0.05, ""
    while True:
        try:
            if result := probe():
                return result
        except (InvariantError, *_OUTAGE_ERRORS) as error:
            last = f": {error}"
        require(time.monotonic() < deadline, f"Timed out waiting for {what}{last}")
        time.sleep(pause := min(pause * 1.3, 0.7))


def wait_for_no_problems(what, problems):
    def probe():
        messages = list(problems())
        require(not messages, " ".join(messages))
        return True

    wait_for(what, probe)
