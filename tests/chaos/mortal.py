"""`python -m tests.chaos.mortal RECORD KUBECONFIG PLANE`: the real controller, again and again.

Each life is killed as soon as the API server has taken one write from it, before it has seen the
answer. Lives are forked from a process that has never reconciled, so each starts afresh.
"""

import gc
import os
import signal
import sys
import threading
import traceback
from pathlib import Path

from kubernetes import client

from chandlery.adapters.kube.cluster import Cluster
from chandlery.contract.kinds import KINDS, ManagedServicePlan
from chandlery.contract.rules.schedules import shortest_gap_minutes
from chandlery.controller.__main__ import main

# Every life begins by renewing these. If that counted, no life would get any further.
_RESTLESS = {"lastObservedAt", "lagBytes", "resourceVersion", "managedFields"}


def _steady(value):
    if isinstance(value, dict):
        return {key: _steady(each) for key, each in value.items() if key not in _RESTLESS}
    return [_steady(each) for each in value] if isinstance(value, list) else value


def _die_after_a_write(record):
    request, one_at_a_time = Cluster.request, threading.Lock()

    def mortal(cluster, method, path, *arguments, **named):
        if method == "GET":
            return request(cluster, method, path, *arguments, **named)
        with one_at_a_time:
            whole = path.removesuffix("/status")
            before = request(cluster, "GET", whole) if whole != path else None
            after = request(cluster, method, path, *arguments, **named)
            if _steady(after) != _steady(before):
                with record.open("a") as file:
                    print(method, path, file=file)
                os.kill(os.getpid(), signal.SIGKILL)
            return after

    Cluster.request = mortal


def _live(record, arguments):
    try:
        _die_after_a_write(record)
        main(*arguments)
    except BaseException:
        traceback.print_exc()
    os._exit(1)


def _warm_up(kubeconfig):
    """What every life would work out alike."""
    cluster = Cluster(Path(kubeconfig))
    client.CoordinationV1Api(cluster.api)
    for kind in KINDS:
        kind.model_rebuild()
    for plan in cluster.items(ManagedServicePlan.API):
        backup = plan["spec"].get("backup", {})
        for key in backup.keys() & {"schedule", "drillSchedule"}:
            shortest_gap_minutes(backup[key])
    gc.freeze()


def _lives(record, arguments):
    _warm_up(arguments[0])
    awaited = {signal.SIGTERM, signal.SIGCHLD}
    signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
    while True:
        if not (life := os.fork()):
            signal.pthread_sigmask(signal.SIG_UNBLOCK, awaited)
            _live(record, arguments)
        heard = signal.sigwait(awaited)
        os.kill(life, signal.SIGKILL)
        os.waitpid(life, 0)
        if heard == signal.SIGTERM:
            return


if __name__ == "__main__":
    _lives(Path(sys.argv[1]), sys.argv[2:])
