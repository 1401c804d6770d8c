"""Decides the CPU and memory of an engine's programs, and says what this machine cannot enforce."""

import os
from functools import cache
from pathlib import Path

import psutil

from chandlery.adapters import service_users
from chandlery.adapters.cgroups import Cgroups, ResourceLimits
from chandlery.adapters.home import Home
from chandlery.adapters.supervisor import ProgramStage
from chandlery.contract.quantities import GIB, parse_bytes, parse_millicores
from chandlery.controller.planes.interface import Engine

_JOB_EXTRA_MEMORY_BYTES, _JOB_MIN_MILLICORES = GIB, 1000
_RESOURCE_TITLES = {"cpu": "CPU", "memory": "memory"}


def compute_limits(engine: Engine, stage: ProgramStage, folder: Path) -> ResourceLimits:
    """A member, a proxy and a pooler each get what one member has booked. A job gets more, since
    it may run a whole server beside its own tools."""
    config = engine.configuration
    memory, millicores = parse_bytes(config.memory), parse_millicores(config.cpu)
    if is_job := stage is ProgramStage.APPLICATION:
        memory, millicores = memory + _JOB_EXTRA_MEMORY_BYTES, max(millicores, _JOB_MIN_MILLICORES)
    if _is_in_memory(folder):
        # There its files count as memory, which the kernel cannot reclaim.
        memory += parse_bytes(config.storage) * (2 if is_job else 1)
    # A new service runs none of its tenant's work yet, and is ready sooner without a CPU limit.
    return ResourceLimits(memory, millicores if engine.provisioned else None)


def list_unenforced(home: Home) -> list[str]:
    """Says, in sentences for providers, how services are not kept apart and what to do about it."""
    if os.geteuid() != 0:
        return [
            "Chandlery was started without root, so all services run as one user and can read each"
            " other's files, and their booked CPU and memory are not limits. Start it as root to"
            " enforce both."
        ]
    gaps = []
    if shared := service_users.get_shared_account(home):
        gaps.append(
            f"All services run as {shared.name}, and can read each other's files. To give each its"
            f" own user, unset {service_users.SHARED_USER_VARIABLE}, then stop and start Chandlery."
        )
    titles_by_cause: dict[str, list[str]] = {}
    for controller, title in _RESOURCE_TITLES.items():
        if cause := Cgroups(home).get_problem(controller):
            titles_by_cause.setdefault(cause, []).append(title)
    return gaps + [
        f"Services can use more than their booked {' and '.join(titles)}, because {cause}."
        " Run Chandlery where it may create cgroups, such as under its systemd units."
        for cause, titles in titles_by_cause.items()
    ]


def _is_in_memory(folder: Path) -> bool:
    existing = next(path for path in (folder, *folder.parents) if path.exists())
    return _is_tmpfs(existing, existing.stat().st_dev)


@cache
def _is_tmpfs(folder: Path, device: int) -> bool:
    real = folder.resolve()
    mounts = [
        mount for mount in psutil.disk_partitions(all=True) if real.is_relative_to(mount.mountpoint)
    ]
    nearest = max(reversed(mounts), key=lambda mount: len(mount.mountpoint), default=None)
    return nearest is not None and nearest.fstype == "tmpfs"
