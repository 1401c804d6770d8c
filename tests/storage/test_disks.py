"""When a disk is short of room, what is then refused, and what the reserve does."""

import sqlite3
from contextlib import closing

import pytest

from chandlery.adapters import disk_space
from chandlery.adapters.disk_space import DiskLevel, DiskSpace, DiskSpaceError
from chandlery.adapters.home import Home
from chandlery.contract.kinds import ServiceDataPlane
from chandlery.contract.kinds.data_plane import DataPlaneStatus, DiskStatus
from chandlery.contract.quantities import GIB, MIB
from chandlery.contract.rules.disks import disk_problems
from chandlery.controller.families.postgresql.local.members import describe_state
from chandlery.stack.reserve import Reserve


@pytest.mark.parametrize(
    ("total_gib", "free_mib", "level"),
    [
        (1, 257, DiskLevel.OK),
        (1, 255, DiskLevel.LOW),
        (1, 20, DiskLevel.NEARLY_FULL),
        (40, 4096, DiskLevel.OK),
        (40, 2048, DiskLevel.LOW),
        (40, 2047, DiskLevel.NEARLY_FULL),
        (40, 15, DiskLevel.FULL),
        (1024, 21_000, DiskLevel.LOW),
        (0, 0, DiskLevel.OK),
    ],
)
def test_the_level_suits_the_size_of_the_disk(total_gib, free_mib, level):
    assert DiskSpace(1, total_gib * GIB, free_mib * MIB).level is level


def test_a_disk_without_inodes_is_full():
    space = DiskSpace(1, 40 * GIB, 30 * GIB, total_inodes=1_000_000, free_inodes=3)
    assert (space.level, space.spare_bytes) == (DiskLevel.FULL, 0)
    assert "3 of 1,000,000 inodes" in space.describe()


def test_a_disk_at_a_threshold_keeps_its_worse_level():
    levels = [DiskSpace(1, 40 * GIB, mib * MIB).level_after(DiskLevel.LOW) for mib in (4200, 5200)]
    assert levels == [DiskLevel.LOW, DiskLevel.OK]


def test_work_is_refused_unless_it_fits_before_the_disk_is_nearly_full(tmp_path, monkeypatch):
    monkeypatch.setattr(disk_space, "measure", lambda *_: DiskSpace(1, 40 * GIB, 3 * GIB))
    disk_space.require_room(Home(tmp_path), tmp_path, "The restore", GIB - 1)
    with pytest.raises(DiskSpaceError, match=r"needs about 2 GiB.* only 1 GiB to spare"):
        disk_space.require_room(Home(tmp_path), tmp_path, "The restore", 2 * GIB)


def test_placing_counts_the_engines_disk_and_the_members_that_are_starting():
    def disk(folder, spare_mib):
        sizes = {"total_bytes": GIB, "free_bytes": GIB, "spare_bytes": spare_mib * MIB}
        return DiskStatus(folders=[folder], level="Ok", **sizes)

    plane = ServiceDataPlane.model_construct(status=DataPlaneStatus())
    plane.status.disks = [disk("home", 0), disk("engines", 300)]
    assert not list(disk_problems(plane, 128 * MIB, promised_bytes=128 * MIB))
    [problem] = disk_problems(plane, 128 * MIB, promised_bytes=256 * MIB)
    assert problem.reason == "DiskFull"


def test_the_reserve_is_allocated_and_released_for_a_start(tmp_path, monkeypatch):
    def allocated_mib():
        return sum(file.stat().st_blocks for file in tmp_path.glob("reserve/*")) * 512 // MIB

    monkeypatch.setattr(disk_space, "count_reserve_files", lambda _: 84)
    (reserve := Reserve(Home(tmp_path))).maintain()
    reserve.make_room_to_start()
    assert allocated_mib() == 84
    monkeypatch.setattr(reserve, "_has_room", lambda _: False)
    reserve.make_room_to_start()
    assert (allocated_mib(), reserve.can_start()) == (4, True)
    reserve.maintain()
    assert (allocated_mib(), reserve.can_start()) == (0, False)


def test_the_consoles_database_takes_rows_without_growing(tmp_path, monkeypatch):
    monkeypatch.setattr(disk_space, "count_reserve_files", lambda _: 0)
    file = Home(tmp_path).private_folder("console") / "console.sqlite3"
    with closing(sqlite3.connect(file)) as database:
        database.executescript("PRAGMA journal_mode=WAL; CREATE TABLE notes (text)")
        Reserve(Home(tmp_path)).maintain()
        blocks = file.stat().st_blocks
        database.executescript(
            "INSERT INTO notes VALUES (randomblob(3000000)); PRAGMA wal_checkpoint"
        )
        assert file.stat().st_blocks == blocks
        assert database.execute("SELECT name FROM sqlite_master").fetchall() == [("notes",)]


@pytest.mark.parametrize(
    ("patroni_state", "words"),
    [
        ("start failed", "failing to start"),
        ("restart failed (exit 1)", "failing to start"),
        ("crashed", "recovering from a crash"),
        ("unknown", "starting"),
    ],
)
def test_a_members_state_completes_a_sentence(patroni_state, words):
    assert describe_state(patroni_state, is_crashing=False) == words
