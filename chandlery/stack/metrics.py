"""Serves the metrics of all of the stack's processes at one address."""

import os
from collections.abc import Iterator
from contextlib import suppress

import urllib3
from prometheus_client import CollectorRegistry, ProcessCollector
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.parser import text_string_to_metric_families
from prometheus_client.registry import Collector

from chandlery.adapters import disk_space, monitoring
from chandlery.adapters.home import Home
from chandlery.adapters.ports import LOOPBACK, format_address
from chandlery.adapters.supervisor import Supervisor, SupervisorUnavailableError
from chandlery.stack import metrics_address

_PROCESSES = ("web", "controller", "mirror", "worker")
# The others have no metrics but their use of CPU and memory.
_EXPORTERS = ("web", "controller")
_SCRAPE_TIMEOUT_SECONDS = 4


def serve(home: Home) -> str:
    """Starts serving. Returns a line that gives the URL, or says why there is none."""
    host, port = metrics_address.resolve(home, os.environ)
    registry, address = CollectorRegistry(), format_address(host, port)
    registry.register(StackCollector(home))
    registry.register(DiskCollector(home))
    try:
        monitoring.serve(host, port, registry)
    except OSError as error:  # No reason to keep the console or the databases down.
        cause = (error.strerror or "").lower()
        return f"Metrics are not served on {address}: {cause}. Set {metrics_address.VARIABLE}."
    return f"Metrics are at http://{address}/metrics"


class DiskCollector(Collector):
    """Measures the disks at each scrape, so that it needs no other process to be running."""

    def __init__(self, home: Home) -> None:
        self._home = home

    def collect(self) -> Iterator[Metric]:
        size, free, level = (
            GaugeMetricFamily(f"chandlery_disk_{name}", text, labels=["disk"])
            for name, text in (
                ("size_bytes", "The size of a disk that Chandlery writes to."),
                ("free_bytes", "Its free space, without the reserve."),
                ("level", "0 with room, 1 when low, 2 when nearly full, 3 when full."),
            )
        )
        for disk in disk_space.list_disks(self._home):
            size.add_metric([disk.name], disk.space.total_bytes)
            free.add_metric([disk.name], disk.space.free_bytes)
            level.add_metric([disk.name], int(disk.space.level))
        yield from (size, free, level)


class StackCollector(Collector):
    """Merges the processes' metrics. The label `process` takes the place of a deployment's pod."""

    def __init__(self, home: Home) -> None:
        self._supervisor = Supervisor(home)
        self._ports = {name: monitoring.get_process_port(home, name) for name in _EXPORTERS}

    def collect(self) -> Iterator[Metric]:
        merged: dict[str, Metric] = {}
        up = GaugeMetricFamily("chandlery_process_up", "1 if the process runs.", labels=["process"])
        for process in _PROCESSES:
            families = self._read(process)
            up.add_metric([process], bool(families))
            for family in families:
                empty = Metric(family.name, family.documentation, family.type)
                merged.setdefault(family.name, empty).samples += [
                    sample._replace(labels=sample.labels | {"process": process})
                    for sample in family.samples
                ]
        yield up
        yield from merged.values()

    def _read(self, process: str) -> list[Metric]:
        with suppress(urllib3.exceptions.HTTPError, SupervisorUnavailableError, ValueError):
            if process in self._ports:
                url = f"http://{LOOPBACK}:{self._ports[process]}/metrics"
                answer = urllib3.request("GET", url, timeout=_SCRAPE_TIMEOUT_SECONDS, retries=False)
                return list(text_string_to_metric_families(answer.data.decode()))
            if (state := self._supervisor.state(process)) and state.state == "RUNNING":
                return list(ProcessCollector(pid=lambda: state.pid, registry=None).collect())
        return []
