"""Limits programs' CPU and memory with cgroups, v2 or v1. Each limited program has one.

They are all directly beneath the cgroup in which the stack was started. So that one's own limits
still hold, and each program competes for the CPU as one process would.
"""

import errno
import json
import os
import resource
import shlex
import signal
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from chandlery.adapters import cgroup_parents
from chandlery.adapters.cgroup_parents import CgroupParent
from chandlery.adapters.files import write_private
from chandlery.adapters.home import Home
from chandlery.adapters.polling import poll_until
from chandlery.contract.names import digest

_PERIOD_MICROSECONDS, _MIN_QUOTA_MICROSECONDS = 100_000, 1000
_MAX_NAME_LENGTH = 200
_REMOVAL_TIMEOUT_SECONDS = 5
_FITTING_SHARE = 0.95


@dataclass(frozen=True)
class ResourceLimits:
    """None means no limit. The program still gets a cgroup, in which one can be set later."""

    memory_bytes: int | None = None
    cpu_millicores: int | None = None


def format_cgroup_name(program: str) -> str:
    return program if len(program) <= _MAX_NAME_LENGTH else digest(program, 32)


class Cgroups:
    def __init__(self, home: Home) -> None:
        self._prefix = f"chandlery-{digest(str(home.root), 12)}."
        self._record = home.runtime_folder / "cgroups.json"
        self.join_script = home.runtime_folder / "join-cgroup.sh"
        """Takes a cgroup's name and a command, and runs the command in that cgroup."""

    def set_up(self) -> None:
        """Finds and records where cgroups can be made. Call it just before supervisord starts."""
        parents, problems = cgroup_parents.prepare(self._prefix) if os.geteuid() == 0 else ({}, {})
        record = {
            "parents": {name: [str(item.folder), item.version] for name, item in parents.items()},
            "problems": problems,
        }
        write_private(self._record, json.dumps(record))
        joins = [
            f'echo $$ >{shlex.quote(str(folder / self._prefix))}"$1"/cgroup.procs\n'
            for folder in sorted({parent.folder for parent in parents.values()})
        ]
        write_private(self.join_script, "".join(["set -e\n", *joins, 'shift\nexec "$@"\n']))

    def get_problem(self, controller: str) -> str | None:
        """Says why `cpu` or `memory` is not limited, or returns None if it is."""
        if controller in self._read_parents():
            return None
        problem = self._read_record("problems").get(controller)
        return str(problem or "the databases were started without cgroups")

    def apply(self, program: str, limits: ResourceLimits) -> None:
        """Creates the program's cgroup, or changes its limits while the program runs."""
        for controller, parent in self._read_parents().items():
            (folder := self._get_folder(parent, program)).mkdir(exist_ok=True)
            if controller == "cpu":
                _limit_cpu(folder, parent.version, limits.cpu_millicores)
            elif limits.memory_bytes:
                _limit_memory(folder, parent.version, limits.memory_bytes)

    def count_memory_kills(self, program: str) -> int:
        """Counts the processes in the program's cgroup that the kernel has killed for memory."""
        if parent := self._read_parents().get("memory"):
            name = "memory.events" if parent.version == 2 else "memory.oom_control"
            with suppress(FileNotFoundError):
                return _read_counters(self._get_folder(parent, program) / name).get("oom_kill", 0)
        return 0

    def remove(self, program: str) -> None:
        """Removes the cgroup of a program that has ended, and kills what that left behind."""
        for parent in self._read_parents().values():
            _remove_cgroup(self._get_folder(parent, program))

    def remove_all(self) -> None:
        for parent in self._read_parents().values():
            for folder in parent.folder.glob(f"{self._prefix}*"):
                _remove_cgroup(folder)

    def _get_folder(self, parent: CgroupParent, program: str) -> Path:
        return parent.folder / f"{self._prefix}{format_cgroup_name(program)}"

    def _read_parents(self) -> dict[str, CgroupParent]:
        entries = self._read_record("parents").items()
        return {name: CgroupParent(Path(folder), version) for name, (folder, version) in entries}

    def _read_record(self, key: str) -> dict[str, Any]:
        with suppress(FileNotFoundError):
            return dict(json.loads(self._record.read_bytes())[key])
        return {}


def _limit_cpu(folder: Path, version: int, millicores: int | None) -> None:
    quota = millicores and max(millicores * _PERIOD_MICROSECONDS // 1000, _MIN_QUOTA_MICROSECONDS)
    if version == 2:
        _write_setting(folder / "cpu.max", f"{quota or 'max'} {_PERIOD_MICROSECONDS}")
        return
    try:
        _write_setting(folder / "cpu.cfs_quota_us", quota or -1)
    except OSError as error:
        if error.errno != errno.EINVAL:
            raise
        # v1 refuses a quota above that of a cgroup further up, which then is the limit.
        _write_setting(folder / "cpu.cfs_quota_us", -1)


def _limit_memory(folder: Path, version: int, limit: int) -> None:
    limit -= limit % resource.getpagesize()
    file = folder / ("memory.max" if version == 2 else "memory.limit_in_bytes")
    if (text := file.read_text().strip()) == str(limit):
        return
    if lowers := text == "max" or limit < int(text):
        used = _read_counters(folder / "memory.stat")
        # An engine that is being resized holds its old buffers until it restarts, and the kernel
        # would kill it. The next call tries again.
        if used["anon" if version == 2 else "rss"] + used["shmem"] > limit * _FITTING_SHARE:
            return
    if version == 2:
        with suppress(FileNotFoundError):  # The kernel does not count swap.
            _write_setting(folder / "memory.swap.max", 0)
        _write_setting(file, limit)
        return
    _write_setting(folder / "memory.swappiness", 0)
    # The limit on memory and swap together may never be below that on memory.
    with_swap = folder / "memory.memsw.limit_in_bytes"
    try:
        for setting in (file, with_swap) if lowers else (with_swap, file):
            with suppress(FileNotFoundError):
                _write_setting(setting, limit)
    except OSError as error:
        if error.errno != errno.EBUSY:  # Its use has grown since it was read.
            raise


def _write_setting(file: Path, value: str | int) -> None:
    if file.read_text().strip() != str(value):
        file.write_text(str(value))


def _read_counters(file: Path) -> dict[str, int]:
    return {name: int(value) for name, value in map(str.split, file.read_text().splitlines())}


def _remove_cgroup(folder: Path) -> None:
    def is_removed() -> bool:
        with suppress(OSError):
            for pid in filter(None, map(int, (folder / "cgroup.procs").read_text().split())):
                os.kill(pid, signal.SIGKILL)
            folder.rmdir()
        return not folder.exists()

    if os.access(folder, os.W_OK):
        poll_until(is_removed, _REMOVAL_TIMEOUT_SECONDS)
