"""Measures the CPU and memory that a local process and its descendants use."""

from contextlib import suppress
from dataclasses import dataclass

import psutil


@dataclass
class ProcessUsage:
    cpu_seconds: float = 0
    memory_bytes: int = 0


def get_process_usage(pid: int) -> ProcessUsage | None:
    try:
        parent = psutil.Process(pid)
        processes = [parent, *parent.children(recursive=True)]
    except psutil.Error:
        return None
    usage = ProcessUsage()
    for process in processes:
        with suppress(psutil.Error):
            cpu = process.cpu_times()
            usage.cpu_seconds += cpu.user + cpu.system + cpu.children_user + cpu.children_system
            # Its share of each page, so that shared memory counts once.
            usage.memory_bytes += process.memory_full_info().pss
    return usage
