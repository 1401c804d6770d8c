"""Restarts or kills `chandlery up` while clients write. No database may notice."""

from contextlib import contextmanager

import psutil

from tests.chaos.tiers import POSTGRESQL
from tests.chaos.waiting import require
from tests.helpers import manifests


@contextmanager
def undisturbed(env, subjects):
    """Requires that every write succeeds, and that the same servers take them all."""
    for subject in subjects:
        env.await_writes(subject)
    firsts = {subject: len(subject.client.rows) - 1 for subject in subjects}
    yield
    for subject, first in firsts.items():
        env.await_writes(subject)
        rows = subject.client.rows[first:]
        failed = rows[-1].number - rows[0].number + 1 - len(rows)
        require(not failed, f"{failed} writes to {subject.name} failed.")
        require(len({row.term for row in rows}) == 1, f"{subject.name}'s primary was restarted.")


def _restart(env, verifier):
    sender = f"{manifests.unique('sender')}@example.com"
    with undisturbed(env, env.shared_services(*POSTGRESQL)):
        (env.stack.home / "chandlery.env").write_text(f"CHANDLERY_EMAIL_FROM={sender}\n")
        result = env.stack.run("restart")
        require(result.returncode == 0, f"The restart failed: {result.stderr}")
    worker = psutil.Process(env.pid_of("worker")).environ()
    require(worker.get("CHANDLERY_EMAIL_FROM") == sender, "The worker lacks the new setting.")


def _kill_up(env, verifier):
    with undisturbed(env, env.shared_services(*POSTGRESQL)):
        env.kill(env.stack.process.pid)
        env.stack.process.wait()
        env.start()


SCENARIOS = {"restart": _restart, "kill-up": _kill_up}
