import time

import psycopg

from chandlery.adapters.kube.errors import ClusterUnavailableError
from chandlery.adapters.supervisor import SupervisorUnavailableError

# A bound on a hang, on however busy a machine.
PATIENCE_SECONDS = 600
_AWAY = (ClusterUnavailableError, SupervisorUnavailableError, psycopg.OperationalError)


class Broken(Exception):
    """A promise was not kept."""


class Impossible(Exception):
    """This machine does not allow the fault to be made."""


def require(holds, otherwise):
    if not holds:
        raise Broken(otherwise)


def until(what, look):
    """Looks until it sees something true, through outages and through `Broken`."""
    deadline, pause, last = time.monotonic() + PATIENCE_SECONDS, 0.05, ""
    while True:
        try:
            if seen := look():
                return seen
        except (Broken, *_AWAY) as error:
            last = f": {error}"
        require(time.monotonic() < deadline, f"Waited in vain for {what}{last}")
        time.sleep(pause := min(pause * 1.3, 0.7))


def until_none(what, problems):
    def look():
        found = list(problems())
        require(not found, " ".join(found))
        return True

    until(what, look)
