"""Runs the real controller in a loop, and kills it after every write.

Usage: `python -m tests.chaos.crashing_controller RECORD KUBECONFIG PLANE`

The controller dies as soon as the API server has accepted one write, before it sees the response.
Every run is forked from a process that has never reconciled, so it starts afresh.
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

# Every run first updates these fields. If that counted as a write, no run would get further.
_VOLATILE_FIELDS = {"lastObservedAt", "lagBytes", "resourceVersion", "managedFields"}


def _without_volatile(value):
    if isinstance(value, dict):
        return {
            key: _without_volatile(item)
            for key, item in value.items()
            if key not in _VOLATILE_FIELDS
        }
    return [_without_volatile(item) for item in value] if isinstance(value, list) else value


def _die_after_a_write(record):
    request, one_at_a_time = Cluster.request, threading.Lock()

    def request_then_die(cluster, method, path, *arguments, **options):
        if method == "GET":
            return request(cluster, method, path, *arguments, **options)
        with one_at_a_time:
            object_path = path.removesuffix("/status")
            before = request(cluster, "GET", object_path) if object_path != path else None
            after = request(cluster, method, path, *arguments, **options)
            if _without_volatile(after) != _without_volatile(before):
                with record.open("a") as file:
                    print(method, path, file=file)
                os.kill(os.getpid(), signal.SIGKILL)
            return after

    Cluster.request = request_then_die


def _run_controller(record, arguments):
    try:
        _die_after_a_write(record)
        main(*arguments)
    except BaseException:
        traceback.print_exc()
    os._exit(1)


def _warm_up(kubeconfig):
    """Fills caches once, so that the forked controllers need not."""
    cluster = Cluster(Path(kubeconfig))
    client.CoordinationV1Api(cluster.api)
    for kind in KINDS:
        kind.model_rebuild()
    for plan in cluster.items(ManagedServicePlan.API):
        backup = plan["spec"].get("backup", {})
        for key in backup.keys() & {"schedule", "drillSchedule"}:
            shortest_gap_minutes(backup[key])
    gc.freeze()


def _restart_forever(record, arguments):
    _warm_up(arguments[0])
    awaited = {signal.SIGTERM, signal.SIGCHLD}
    signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
    while True:
        if not (child := os.fork()):
            signal.pthread_sigmask(signal.SIG_UNBLOCK, awaited)
            _run_controller(record, arguments)
        received = signal.sigwait(awaited)
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
        if received == signal.SIGTERM:
            return


if __name__ == "__main__":
    _restart_forever(Path(sys.argv[1]), sys.argv[2:])
