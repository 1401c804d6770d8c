"""Compares the second start of `scripts/up` with starting only etcd and kube-apiserver."""

import subprocess
import time
from contextlib import ExitStack
from statistics import median

import psutil
import urllib3

from chandlery.adapters.etcd import Etcd
from chandlery.adapters.home import Home
from chandlery.stack import control_plane
from tests.bench.figures import Figure, wait
from tests.helpers.stack import CHECKOUT, Stack, temporary_folder

_PAUSE = 0.02


def measure(runs):
    with temporary_folder() as folder, Stack(folder) as stack:
        bare = Home(folder / "bare")
        # The first starts make the keys and the data.
        stack.start("--demo").stop()
        _bare_seconds(bare)
        rounds = [(_bare_seconds(bare), *_seconds_and_memory(stack)) for _ in range(runs)]
    baseline, seconds, memory = map(median, zip(*rounds, strict=True))
    return [
        Figure(
            "Second start, to ready",
            seconds,
            baseline=baseline,
            against="bare etcd and kube-apiserver",
            most=3,
        ),
        Figure("Memory with no services (PSS)", memory / 1e6, "MB", most=1000),
    ]


def _bare_seconds(home):
    etcd, api_server = Etcd(home, "etcd"), control_plane.ApiServer(home)
    parts = [
        (etcd.program(), etcd.is_healthy),
        (api_server.program(), api_server.connect_as_admin().is_ready),
    ]
    with ExitStack() as running:
        began = time.perf_counter()
        for program, ready in parts:
            process = subprocess.Popen(program.command, stderr=subprocess.DEVNULL)
            running.callback(process.wait)
            running.callback(process.terminate)
            wait(ready, timeout=180, pause=_PAUSE)
        return time.perf_counter() - began


def _seconds_and_memory(stack):
    command, began = [CHECKOUT / "scripts/up", "--port", str(stack.port)], time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **stack.popen) as up:
        try:
            assert any("is ready at" in line for line in up.stdout)
            seconds = time.perf_counter() - began
            for path in ("/readyz", "/accounts/login/"):
                assert urllib3.request("GET", stack.url + path).status == 200
            time.sleep(5)
            top = psutil.Process(up.pid)
            processes = [top, *top.children(recursive=True)]
            return seconds, sum(process.memory_full_info().pss for process in processes)
        finally:
            up.terminate()
