"""Which of a member's files count against its booked storage."""

import os

from chandlery.contract.quantities import MIB
from chandlery.controller.families.clickhouse.local import storage as clickhouse
from chandlery.controller.families.postgresql.local import storage as postgresql
from chandlery.controller.planes.local.storage_usage import FileKind, MemberUsage, measure_folder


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


def test_working_copies_count_beyond_their_allowance():
    usage = MemberUsage(data_bytes=10, working_bytes=130, log_bytes=1000)
    assert (usage.count_bytes(200), usage.count_bytes(100)) == (10, 40)
