"""What a process on this machine uses, together with all that it has started."""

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
        family = [parent, *parent.children(recursive=True)]
    except psutil.Error:
        return None
    used = ProcessUsage()
    for process in family:
        with suppress(psutil.Error):
            cpu = process.cpu_times()
            used.cpu_seconds += cpu.user + cpu.system + cpu.children_user + cpu.children_system
            # Its share of each page, so that shared memory counts once.
            used.memory_bytes += process.memory_full_info().pss
    return used
