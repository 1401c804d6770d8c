"""A tenant asks for more memory than it has booked."""

from contextlib import suppress

import psycopg

from chandlery.adapters.cgroups import Cgroups
from chandlery.adapters.home import Home
from tests.chaos.scenarios.crashes import keep_only
from tests.chaos.waiting import UnsupportedFaultError, require, wait_for

# It needs about 2.2 GiB. On a tmpfs, the limit includes the booked storage.
_SORT = """SELECT count(*) FROM (
    SELECT repeat('x', 1000) || n AS line FROM generate_series(1, 2000000) n ORDER BY 1 OFFSET 0
) sorted WHERE line IS NOT NULL"""


def _sort(subject):
    """Returns whether the sort ended with its result."""
    with suppress(psycopg.OperationalError), subject.client.session() as run:
        run("SET work_mem = '4GB'")
        return bool(run(_SORT))
    return False


def exceed_memory(env, verifier):
    if problem := Cgroups(Home(env.stack.home)).get_problem("memory"):
        raise UnsupportedFaultError(f"Memory cannot be limited: {problem}.")
    [neighbour] = keep_only(env, verifier, "Dev")
    subject = env.create_service("Dev", compute={"memory": "512Mi"}, storage={"size": "1Gi"})
    with neighbour.client.session() as undisturbed:
        require(not _sort(subject), "The sort took more memory than the service has booked.")
        undisturbed("SELECT 1")
    wait_for("the notice", lambda: "MemoryPressure" in str(env.status(subject.service)))
    subject_line = f"Out of memory: acme-shop/{subject.name}"
    wait_for("the mail", lambda: any(subject_line in mail for mail in env.stack.mail()))
    env.await_recovery(subject)
    env.run(subject, "Resize", memory="3Gi")
    env.await_writes(subject)
    require(_sort(subject), "The sort fails after the resize.")
    require("MemoryPressure" not in str(env.status(subject.service)), "The notice has stayed.")
    verifier.discard(subject)
