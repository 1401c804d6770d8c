"""Finds this process's cgroups, and makes them fit to hold cgroups that limit CPU and memory."""

import os
import re
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from chandlery.adapters.polling import poll_until

CONTROLLERS = ("cpu", "memory")
_PROC = Path("/proc/self")
_SYSTEMD_MARKER = Path("/run/systemd/system")
_LEAF = "chandlery"
"""Holds the stack's own processes under v2, where a cgroup with limited children may hold none."""
_LIMIT_FILES = {
    ("cpu", 1): "cpu.cfs_quota_us",
    ("cpu", 2): "cpu.max",
    ("memory", 1): "memory.limit_in_bytes",
    ("memory", 2): "memory.max",
}
_SYSTEMD_TIMEOUT_SECONDS = 10


@dataclass(frozen=True)
class CgroupParent:
    folder: Path
    version: int


class _UnusableError(Exception):
    pass


def prepare(prefix: str) -> tuple[dict[str, CgroupParent], dict[str, str]]:
    """Returns the parent for each controller that works, and the cause for each that does not."""
    _move_to_delegated_scope()
    parents, problems = {}, {}
    for controller in CONTROLLERS:
        try:
            parents[controller] = _prepare_parent(controller, prefix)
        except _UnusableError as error:
            problems[controller] = str(error)
        except OSError as error:
            problems[controller] = f"cgroups cannot be created here ({error.strerror})"
    return parents, problems


def find_parent(controller: str) -> CgroupParent | None:
    """Returns this process's cgroup in the hierarchy that has the controller, if one is mounted."""
    paths = {
        name: PurePosixPath(path)
        for _, names, path in (line.split(":", 2) for line in _read_lines("cgroup"))
        for name in names.split(",")
    }
    version, path = (1, paths[controller]) if controller in paths else (2, paths.get(""))
    # A later mount hides an earlier one.
    for line in reversed(_read_lines("mountinfo")):
        mount, _, filesystem = line.partition(" - ")
        kind, *_, options = filesystem.split()
        root, point = map(_unescape, mount.split()[3:5])
        has_controller = kind == "cgroup" and controller in options.split(",")
        is_wanted = has_controller if version == 1 else kind == "cgroup2"
        if is_wanted and path and path.is_relative_to(root) and ".." not in path.parts:
            folder = Path(point, path.relative_to(root))
            return CgroupParent(folder.parent if folder.name == _LEAF else folder, version)
    return None


def _prepare_parent(controller: str, prefix: str) -> CgroupParent:
    if (parent := find_parent(controller)) is None:
        raise _UnusableError(f"no cgroup file system with the {controller} controller is mounted")
    if parent.version == 2:
        _enable_for_children(parent.folder, controller)
    (trial := parent.folder / f"{prefix}trial").mkdir(exist_ok=True)
    try:
        if not (trial / _LIMIT_FILES[controller, parent.version]).exists():
            raise _UnusableError(f"the kernel's {controller} controller cannot set limits")
    finally:
        trial.rmdir()
    return parent


def _enable_for_children(folder: Path, controller: str) -> None:
    if controller not in (folder / "cgroup.controllers").read_text().split():
        raise _UnusableError(f"the {controller} controller is not delegated to Chandlery's cgroup")
    # Only the machine's root cgroup lacks this file, and only that may keep its processes.
    if (folder / "cgroup.type").exists():
        (folder / _LEAF).mkdir(exist_ok=True)
        for _ in range(10):  # They may fork meanwhile.
            for pid in (folder / "cgroup.procs").read_text().split():
                with suppress(ProcessLookupError):
                    (folder / _LEAF / "cgroup.procs").write_text(pid)
    (folder / "cgroup.subtree_control").write_text(f"+{controller}")


def _move_to_delegated_scope() -> None:
    """Leaves a login session's cgroup, in which systemd allows no limits but its own."""
    parent, scope = find_parent("memory"), f"chandlery-{os.getpid()}.scope"
    in_session = parent and parent.version == 2 and parent.folder.suffix == ".scope"
    if not (parent and in_session and _SYSTEMD_MARKER.exists()) or parent.folder.name == scope:
        return
    manager = [
        *("org.freedesktop.systemd1", "/org/freedesktop/systemd1"),
        *("org.freedesktop.systemd1.Manager", "StartTransientUnit", "ssa(sv)a(sa(sv))"),
    ]
    properties = ["2", "PIDs", "au", "1", str(os.getpid()), "Delegate", "b", "true"]
    with suppress(OSError, subprocess.SubprocessError):  # Then `prepare` tries where it is.
        subprocess.run(
            ["busctl", "call", *manager, scope, "fail", *properties, "0"],
            capture_output=True,
            timeout=_SYSTEMD_TIMEOUT_SECONDS,
            check=True,
        )
        poll_until(lambda: find_parent("memory") != parent, _SYSTEMD_TIMEOUT_SECONDS)


def _read_lines(name: str) -> list[str]:
    with suppress(FileNotFoundError):
        return (_PROC / name).read_text("utf-8", "surrogateescape").splitlines()
    return []


def _unescape(path: str) -> str:
    return re.sub(r"\\([0-7]{3})", lambda match: chr(int(match[1], 8)), path)
