"""Backs up a running installation to a file, and restores that in another home."""

import time

import pytest

from chandlery.contract.kinds import ServiceBackup
from tests.chaos.environment import open_environment
from tests.chaos.waiting import wait_for
from tests.recovery import support

pytestmark = [pytest.mark.slow, pytest.mark.long]


def test_every_service_comes_back_from_a_file_that_was_written_while_it_ran():
    with open_environment() as old, support.open_successor() as new:
        tiers = support.list_available("Production", "Dev", "valkey-ha", "mariadb")
        running = old.shared_services(*tiers)
        unprotected = old.create_service("valkey", parameters={"backup": {"enabled": False}})
        asleep, retained = old.create_service("Dev"), old.create_service("Dev")
        subjects = [*running, unprotected, asleep, retained]
        logins = {subject: old.login(subject.binding) for subject in subjects}
        old.run(asleep, "Hibernate")
        old.delete(retained.service, "Retain")
        old.await_gone(retained.service)
        audit, began = old.stack.query(support.AUDIT), time.monotonic()

        result = old.stack.run("backup", file := new.stack.folder / "all.tar.gz")

        assert result.returncode == 0, result.stderr
        for subject in (*running, unprotected, retained):
            old.await_writes(subject)
        for subject in (unprotected, retained):
            wait_for("no backup", lambda s=subject: not old.list_related(s, ServiceBackup))
        support.destroy(old)

        assert (result := new.stack.run("restore", file)).returncode == 0, result.stderr
        new.launch("up")
        assert "The recovery is complete." in new.await_report()
        assert new.stack.query(support.AUDIT)[: len(audit)] == audit
        new.await_phase(asleep.service, "Hibernated")
        new.run(asleep, "Resume")
        for subject in subjects:
            support.require_rows(subject, logins[subject], began)
        for subject in (*running, unprotected):
            new.await_phase(subject.service, "Ready")
        assert len(new.status(running[0].service)["topology"]["members"]) == 3
        wait_for("no backup", lambda: not new.list_related(unprotected, ServiceBackup))
