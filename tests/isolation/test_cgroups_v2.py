"""Limits under cgroup v2, on plain files that imitate it, since a machine has only one version."""

import json
import os
from pathlib import Path

import pytest

from chandlery.adapters import cgroup_parents
from chandlery.adapters.cgroups import Cgroups, ResourceLimits
from chandlery.adapters.home import Home
from chandlery.contract.quantities import GIB, MIB

_NEW_CGROUP = {
    "cpu.max": "max 100000",
    "memory.max": "max",
    "memory.swap.max": "max",
    "memory.stat": "anon 0\nshmem 0",
    "memory.events": "oom 0\noom_kill 0",
}


@pytest.fixture
def cgroups(tmp_path):
    """Returns the home's cgroups, and the folder of a program's cgroup."""
    cgroups = Cgroups(Home(tmp_path / "home"))
    parents = {name: [str(tmp_path), 2] for name in cgroup_parents.CONTROLLERS}
    cgroups._record.write_text(json.dumps({"parents": parents, "problems": {}}))
    (folder := tmp_path / f"{cgroups._prefix}db").mkdir()
    for name, text in _NEW_CGROUP.items():
        (folder / name).write_text(text)
    return cgroups, folder


def read_limits(folder):
    return [(folder / name).read_text() for name in ("cpu.max", "memory.max", "memory.swap.max")]


def test_the_booked_size_is_written_and_kills_are_counted(cgroups):
    cgroups, folder = cgroups
    cgroups.apply("db", ResourceLimits(GIB, 1500))
    assert read_limits(folder) == ["150000 100000", "1073741824", "0"]
    (folder / "memory.events").write_text("oom 3\noom_kill 2")
    assert cgroups.count_memory_kills("db") == 2


def test_memory_is_lowered_only_once_the_engine_fits(cgroups):
    cgroups, folder = cgroups
    cgroups.apply("db", ResourceLimits(2 * GIB))
    for shared, expected in ((GIB, 2 * GIB), (256 * MIB, GIB)):
        (folder / "memory.stat").write_text(f"anon {100 * MIB}\nshmem {shared}")
        cgroups.apply("db", ResourceLimits(GIB))
        assert read_limits(folder)[:2] == ["max 100000", str(expected)]


@pytest.mark.parametrize(
    ("own", "mounted", "expected"),
    [
        ("/system.slice/a.service", "/", "/sys/fs/cgroup/system.slice/a.service"),
        ("/system.slice/a.service/chandlery", "/", "/sys/fs/cgroup/system.slice/a.service"),
        ("/docker/abc", "/docker/abc", "/sys/fs/cgroup"),
        ("/elsewhere", "/docker/abc", None),
    ],
)
def test_the_parent_is_the_cgroup_that_chandlery_was_started_in(
    tmp_path, monkeypatch, own, mounted, expected
):
    (tmp_path / "cgroup").write_text(f"0::{own}\n")
    mount = f"30 24 0:26 {mounted} /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
    (tmp_path / "mountinfo").write_text(mount)
    monkeypatch.setattr(cgroup_parents, "_PROC", tmp_path)
    parent = cgroup_parents.find_parent("memory")
    assert parent == (expected and cgroup_parents.CgroupParent(Path(expected), 2))


def test_a_controller_that_is_not_delegated_is_named(tmp_path, monkeypatch):
    (tmp_path / "cgroup.controllers").write_text("io pids")
    parent = cgroup_parents.CgroupParent(tmp_path, 2)
    monkeypatch.setattr(cgroup_parents, "find_parent", lambda _: parent)
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    (cgroups := Cgroups(Home(tmp_path / "home"))).set_up()
    assert cgroups.get_problem("cpu") == "the cpu controller is not delegated to Chandlery's cgroup"
