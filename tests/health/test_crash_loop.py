"""Fleet names the cause of a crash loop, at every moment of it."""

import os
import signal

import pytest

from tests.health.test_engines_down import members
from tests.health.test_states import observe
from tests.helpers import catalog, fleet
from tests.helpers.waiting import eventually

pytestmark = [pytest.mark.slow, pytest.mark.long]


def test_fleet_names_the_cause_also_between_two_crashes(bare_engine, pages):
    db = bare_engine("valkey").start()
    [first] = members(db).values()
    os.kill(first.pid, signal.SIGKILL)
    pid = eventually(lambda: (now := members(db)[first.name].pid) != first.pid and now)
    # supervisord has started it again and calls it running, but it does not answer.
    os.kill(pid, signal.SIGSTOP)
    try:
        eventually(lambda: members(db)[first.name].state == "RUNNING")
        observation = db.driver.converge(db.engine)
    finally:
        os.kill(pid, signal.SIGCONT)
    pages.put(catalog.to_manifest(observe(fleet.service(), **vars(observation))))
    page = pages.client("support").get("/fleet/").text
    assert "db-1 was killed (SIGKILL), most likely for lack of memory." in page
    assert "Waiting for it to answer" not in page
