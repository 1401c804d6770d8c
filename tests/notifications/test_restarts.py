"""Kills the real Celery worker and its message broker."""

import os
import signal

import psutil
import pytest

from tests.helpers import manifests
from tests.helpers.waiting import eventually


@pytest.mark.long
def test_nothing_is_lost_or_repeated_when_the_broker_or_the_worker_is_killed(stack, waiting):
    def pid_of(program):
        state = stack.supervisor.states()[program]
        return state.state == "RUNNING" and state.pid

    def mails(reason):
        return sum(reason in text for text in stack.mail())

    reasons = []
    for program in ("valkey", "worker"):
        pid, reason = eventually(lambda name=program: pid_of(name)), manifests.unique(program)
        children = psutil.Process(pid).children()
        reasons.append(reason)
        # Stopped first, so that the request is surely made, and recorded, while it is away.
        os.kill(pid, signal.SIGSTOP)
        try:
            uid = waiting(annotations={manifests.REASON: reason})["metadata"]["uid"]
            recorded = "SELECT 1 FROM audit_event WHERE transition = ? || '/AwaitingApproval'"
            eventually(lambda uid=uid, query=recorded: stack.query(query, uid))
        finally:
            os.kill(pid, signal.SIGKILL)
        eventually(lambda name=program, old=pid: pid_of(name) not in (False, old))
        eventually(lambda text=reason: mails(text) >= 2)
        assert [child for child in children if child.is_running()] == []
    assert [mails(reason) for reason in reasons] == [2, 2]
