"""Tells whether a local process runs, and what CPU and memory it and its descendants use."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil


@dataclass
class ProcessUsage:
    cpu_seconds: float = 0
    memory_bytes: int = 0


def is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def get_process_identity(pid: int) -> str | None:
    """Returns a text that no other process ever has. Unlike its start time, it survives a step of
    the clock."""
    with suppress(FileNotFoundError, ProcessLookupError):
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        started_ticks = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[19]
        return f"{boot}/{pid}/{int(started_ticks)}"
    return None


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
