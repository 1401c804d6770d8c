"""Which of a member's files count against its booked storage."""

import os

import pytest

from chandlery.contract.quantities import MIB
from chandlery.controller.families.clickhouse.local import storage as clickhouse
from chandlery.controller.families.postgresql.local import barman
from chandlery.controller.families.postgresql.local import storage as postgresql
from chandlery.controller.families.postgresql.local.backends import is_other_session
from chandlery.controller.families.valkey.local import storage as valkey
from chandlery.controller.planes.local.storage_usage import (
    FileKind,
    MemberUsage,
    measure_archive,
    measure_folder,
)


def write(root, **sizes):
    for name, mebibytes in sizes.items():
        (path := root / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(os.urandom(mebibytes * MIB))


def measure(root, profile):
    return {kind: size // MIB for kind, size in measure_folder(root, profile.classify).items()}


def test_spills_count_but_wal_holes_and_symbolic_links_do_not(tmp_path):
    member = tmp_path / "member"
    write(member, **{"data/base/1/2": 1, "data/base/pgsql_tmp/3": 2, "data/pg_wal/4": 4})
    write(tmp_path, **{"neighbour/file": 8})
    (member / "link").symlink_to(tmp_path / "neighbour")
    with (member / "data/base/1/sparse").open("wb") as sparse:
        sparse.truncate(16 * MIB)
    assert measure(member, postgresql.PROFILE) == {FileKind.DATA: 3, FileKind.LOG: 4}


def test_replaced_parts_and_a_backups_links_are_not_data(tmp_path):
    table = tmp_path / "data/data/app/tmp_events"
    live = {"all_1_2_1_7/a": 1, "all_3_3_0/a": 1, "2027_1_1_0/a": 1}
    replaced = {"all_1_1_0/a": 2, "all_2_2_0/a": 2, "all_1_2_1/a": 2, "tmp_merge_all_1_3_2/a": 2}
    write(table, **live, **replaced)
    (tmp_path / "snapshot").mkdir()
    (tmp_path / "snapshot/a").hardlink_to(table / "all_3_3_0/a")
    assert measure(tmp_path, clickhouse.PROFILE) == {FileKind.DATA: 3, FileKind.WORKING: 8}


def test_valkeys_keys_count_once_however_many_files_hold_them(tmp_path):
    write(tmp_path, **{"data/dump.rdb": 1, "data/temp-7.rdb": 2})
    assert measure(tmp_path, valkey.PROFILE) == {FileKind.DATA: 1, FileKind.WORKING: 2}
    files = {"9.base.rdb": 2, "10.base.rdb": 3, "9.incr.aof": 4, "10.incr.aof": 1}
    write(tmp_path / "data/appendonlydir", **{f"appendonly.aof.{n}": files[n] for n in files})
    kinds = {FileKind.DATA: 4, FileKind.WORKING: 8, FileKind.LOG: 1}
    assert measure(tmp_path, valkey.PROFILE) == kinds


def test_the_segment_that_is_being_archived_is_no_growth(tmp_path):
    write(tmp_path, **{"first/wals/1/2": 1, f"first/{barman.WORK_FOLDER}/incoming/3": 16})
    assert measure_archive(tmp_path) // MIB == 1


def test_only_wal_beyond_the_usual_is_a_backlog(tmp_path):
    def backlog(wal_mib, waiting):
        write(tmp_path, **{f"data/pg_wal/archive_status/{n}.ready": 0 for n in range(waiting)})
        return postgresql.PROFILE.measure_log_backlog(tmp_path, wal_mib * MIB) // MIB

    assert [backlog(200, 1), backlog(300, 1), backlog(200, 10)] == [0, 44, 128]


@pytest.mark.parametrize(
    ("title", "is_other"),
    [
        ("app app 127.0.0.1(5) INSERT", True),
        ("postgres x 127.0.0.1(1) app 127.0.0.2(5) DO", True),
        ("postgres x app 127.0.0.1(5) DO", True),
        ("postgres app 127.0.0.1(5) idle", False),
        ("walsender replicator 127.0.0.1(5) streaming 0/3000148", False),
        ("walsender postgres postgres 127.0.0.1(5) idle", False),
        ("checkpointer", False),
    ],
)
def test_only_a_tenants_sessions_are_signalled(title, is_other):
    assert is_other_session(f"postgres: a-uid: {title}", ["postgres", "replicator"]) is is_other


def test_working_copies_count_beyond_their_allowance():
    usage = MemberUsage(data_bytes=10, working_bytes=430, log_backlog_bytes=1000)
    assert (usage.count_used_bytes(200), usage.count_used_bytes(100)) == (10, 40)
