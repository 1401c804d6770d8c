import os
import shutil
import time
from types import SimpleNamespace

import pytest

from chandlery.adapters.store_ownership import take_over
from chandlery.controller.planes.interface import DriverError, Engine, EngineId
from chandlery.controller.planes.local.stores import archive_files, engine_copier
from chandlery.controller.planes.local.stores.deletions import PendingDeletions
from chandlery.controller.planes.local.stores.fetch import fetch_engine, list_stored_engines
from chandlery.controller.planes.local.stores.locations import StoreLocations
from tests.backup_store.servers import OneSecret, Server, wal
from tests.helpers import catalog

pytestmark = pytest.mark.slow


def tree(folder):
    return {
        str(path.relative_to(folder)): path.is_file()
        and (path.read_bytes(), int(path.stat().st_mtime))
        for path in folder.rglob("*")
    }


def test_what_existed_before_the_store_is_copied_and_comes_back(server, bucket, tmp_path):
    server.bucket = None
    os.utime(server.archive(wal(1)), (10**9, 10**9))
    server.archive(wal(3), os.urandom(9 * 2**20))
    (server.names.local_archive / "first/wals/empty").mkdir()
    server.back_up("monday")
    assert (server.phase("monday"), server.status.address) == (None, None)
    expected = tree(server.names.local_archive), tree(server.names.local_backups)
    for unfinished in (f"{wal(2)}.partial", f"{wal(2)}.compressed"):
        server.archive(unfinished)
    (tmp_path / "secret").write_text("of another user")
    (server.names.local_archive / "first/link").symlink_to(tmp_path / "secret")

    server.bucket = bucket
    server.until_stored("monday")

    new, store = Server(tmp_path / "new", None, server.engine), server.store(bucket)
    assert list_stored_engines(store) == [server.engine]
    result = fetch_engine(new.home, server.engine, store)
    assert (result.backups, result.problems) == (["monday"], [])
    assert result.records["monday"]["spec"]["serviceUID"] == server.engine.uid
    assert "backup" in result.records["monday"]["status"]
    assert (tree(new.names.local_archive), tree(new.names.local_backups)) == expected


def test_wal_passes_a_slow_backup_which_is_not_whole_until_it_ends(server, relay, bucket, tmp_path):
    with relay.slow(100_000):
        server.back_up("large", bytes(20 * 2**20))
        for number in (1, 2):
            server.archive(wal(number))
            server.until(lambda n=number: f"archive/{wal(n)}" in server.stored(bucket))
        assert (server.phase("large"), server.status.pending_backups) == ("Pending", 1)
        elsewhere = Server(tmp_path / "new", None).home
        assert fetch_engine(elsewhere, server.engine, server.store(bucket)).backups == []
    server.until_stored("large")


def test_an_outage_is_reported_and_caught_up_across_a_restart(server, relay, bucket):
    pruned = server.archive(wal(1))
    server.back_up("old")
    server.until_stored("old")
    server.settle()
    with relay.down():
        server.archive(wal(2), bytes(1000))
        server.back_up("new")
        assert server.plane.delete_backup(server.engine, "old")
        with server.plane.pruning_archive(server.engine):
            pruned.unlink()
        server.until(lambda: "does not answer" in (server.status.problem or ""))
        server.until(lambda: server.status.pending_archive_bytes == 1000)
        assert (server.phase("new"), server.status.pending_backups) == ("Pending", 1)
        server.settle()
        server.restart()
    server.phase("new")
    wanted = {"backups/new.tar", "backups/new.json", f"archive/{wal(2)}"}
    server.until(lambda: server.stored(bucket) == wanted and not server.status.problem)


def test_the_only_stored_backup_stays_until_its_successor_is_there(server, relay, bucket):
    server.back_up("old")
    server.until_stored("old")
    server.settle()
    with relay.slow(100_000):
        server.back_up("new", bytes(20 * 2**20))
        server.plane.delete_backup(server.engine, "old")
        before = relay.requests
        server.until(lambda: relay.requests >= before + 4)
        assert server.stored(bucket) == {"backups/old.tar", "backups/old.json"}
    server.until(lambda: server.stored(bucket) == {"backups/new.tar", "backups/new.json"})


def test_a_recovery_uses_the_backup_that_waited_for_its_successor(server, relay, bucket, tmp_path):
    segment = server.archive(wal(1))
    server.back_up("old")
    server.until_stored("old")
    server.settle()
    with relay.down():
        server.back_up("new")
        server.plane.delete_backup(server.engine, "old")
        with server.copies.pruning_archive(server.engine):
            segment.unlink()
        server.until(lambda: server.status.problem)
        server.settle()
        shutil.copytree(server.home.root / "state", tmp_path / "new" / "state")
    new = Server(tmp_path / "new", bucket, server.engine)

    assert fetch_engine(new.home, new.engine, new.store(bucket)).backups == ["old"]

    assert (new.names.local_archive / wal(1)).exists()
    assert not PendingDeletions(new.home, new.engine)


def test_a_later_wal_file_replaces_a_stored_one_of_the_same_name(server, bucket):
    server.archive(wal(1), b"one history")
    server.until(lambda: server.stored(bucket))
    server.settle()
    server.restart()
    later = time.time() + 5
    os.utime(server.archive(wal(1), b"another"), (later, later))

    name = server.names.stored_archive_file(wal(1))
    server.until(lambda: server.store(bucket).get_bytes(name) == b"another")


def back_up_in_parts(server, name, *parts):
    """Writes a backup whose parts are linked to those of an earlier backup, if one has them."""
    for part in parts:
        (folder := server.names.local_backups / f"{name}.partial/parts/{part}/data").mkdir(
            parents=True
        )
        if earlier := list(server.names.local_backups.glob(f"*/parts/{part}/data/rows")):
            (folder / "rows").hardlink_to(earlier[0])
        else:
            (folder / "rows").write_bytes(os.urandom(1000))
    (server.names.local_backups / f"{name}.partial").rename(server.names.local_backups / name)
    server.until_stored(name)


def test_a_shared_part_is_stored_once_and_stays_while_a_backup_uses_it(server, bucket, tmp_path):
    def stored_parts():
        return {name for name in server.stored(bucket) if name.startswith("parts/")}

    def written_at():
        listed = store.list_objects(f"{server.names.stored_folder}/parts")
        return [item.written_at for item in listed if item.key.endswith("/1.tar")]

    back_up_in_parts(server, "full", "1")
    store = server.store(bucket)
    first_upload = written_at()
    back_up_in_parts(server, "monday", "1", "2")
    back_up_in_parts(server, "tuesday", "1", "3")
    server.plane.delete_backup(server.engine, "full")
    kept = {"1.tar", "2.tar", "3.tar", "1/monday", "2/monday", "1/tuesday", "3/tuesday"}
    server.until(lambda: stored_parts() == {f"parts/{name}" for name in kept})
    assert written_at() == first_upload

    new = Server(tmp_path / "new", None, server.engine)
    assert fetch_engine(new.home, server.engine, store).backups == ["monday", "tuesday"]
    assert tree(new.names.local_backups) == tree(server.names.local_backups)
    assert (new.names.local_backups / "monday/parts/1/data/rows").stat().st_nlink == 2

    for name in ("monday", "tuesday"):
        server.plane.delete_backup(server.engine, name)
    server.until(lambda: not server.stored(bucket))


def test_a_backup_is_not_whole_without_its_part_which_is_copied_again(server, bucket, tmp_path):
    back_up_in_parts(server, "monday", "1", "2")
    server.settle()
    store, whole = server.store(bucket), server.stored(bucket)
    store.delete([server.names.stored_part("1"), server.names.stored_part_use("2", "monday")])
    assert fetch_engine(Server(tmp_path / "new", None).home, server.engine, store).backups == []
    server.restart()
    server.until_stored("monday")
    assert server.stored(bucket) == whole


def test_a_restart_neither_hides_a_problem_nor_deletes_the_only_backup(server, relay, bucket):
    server.back_up("old")
    server.until_stored("old")
    server.settle()
    with relay.down():
        server.back_up("new")
        server.plane.delete_backup(server.engine, "old")
        server.until(lambda: server.status.problem)
        server.settle()
        server.restart()
        assert "does not answer" in server.status.problem
    # No reconciler has told this controller of the new backup yet.
    server.copies._get_state(server.engine)
    server.until(lambda: not server.status.problem)
    assert server.stored(bucket) == {"backups/old.tar", "backups/old.json"}
    server.until_stored("new")
    server.until(lambda: server.stored(bucket) == {"backups/new.tar", "backups/new.json"})


def test_lost_files_leave_the_store_once_nothing_needs_the_archive(server, bucket):
    server.archive(wal(1))
    server.archive("first/.barman/incoming/on-its-way")
    server.until(lambda: server.stored(bucket))
    server.settle()
    assert server.stored(bucket) == {f"archive/{wal(1)}"}
    shutil.rmtree(server.names.local_archive)
    with server.copies.pruning_archive(server.engine, entirely=True):
        pass
    server.until(lambda: not server.stored(bucket))


def test_a_slow_store_is_reported(server, relay, monkeypatch):
    monkeypatch.setattr(engine_copier, "ARCHIVE_LATE_SECONDS", 0.5)
    with relay.slow(100_000):
        server.archive(wal(1), bytes(16 * 2**20))
        server.until(lambda: "is slow" in (server.status.problem or ""))
    server.until(lambda: not server.status.problem)


def test_files_that_vanish_stay_in_the_store_and_a_restore_fetches_them(server, bucket):
    server.archive(wal(1))
    server.back_up("monday")
    server.until_stored("monday")
    expected = tree(server.names.local_archive), tree(server.names.local_backups)
    stored = server.stored(bucket)
    for folder in ("archives", "backups"):
        shutil.rmtree(server.home.root / folder)
    server.settle()
    server.restart()
    server.until_stored("monday")
    with server.plane.pruning_archive(server.engine):
        pass
    server.settle()
    assert server.stored(bucket) == stored
    server.fetch("monday")
    assert (tree(server.names.local_archive), tree(server.names.local_backups)) == expected


def test_a_restore_needs_the_store_only_if_the_backup_is_not_local(server, relay):
    server.back_up("monday")
    server.until_stored("monday")
    server.settle()
    server.restart()
    with relay.down():
        server.fetch("monday")
        shutil.rmtree(server.names.local_backups)
        with pytest.raises(DriverError, match=r"not on the server.*does not answer"):
            server.fetch("monday")


def test_objects_that_others_put_in_the_store_are_left_out(server, bucket, tmp_path):
    server.archive(wal(1))
    for name in ("monday", "tuesday"):
        server.back_up(name, name.encode())
        server.until_stored(name)
    store = server.store(bucket)
    root = f"{store.prefix}/{server.names.stored_folder}"
    monday = bucket.read(f"{root}/backups/monday.tar.age")
    for name in ("backups/tuesday.tar", "archive/planted/file", "archive/planted/.folder"):
        bucket.write(f"{root}/{name}.age", monday)
    new = Server(tmp_path / "new", None, server.engine)
    result = fetch_engine(new.home, server.engine, store)
    assert (result.backups, len(result.problems)) == (["monday"], 3)
    assert os.listdir(new.names.local_backups) == ["monday"]  # noqa: PTH208
    assert tree(new.names.local_archive) == tree(server.names.local_archive)


def test_a_rewritten_file_is_copied_again_and_nothing_else_is(server, relay, bucket, monkeypatch):
    monkeypatch.setattr(archive_files, "_SETTLE_NANOSECONDS", 10**7)
    for number in range(10):
        server.archive(wal(number))
    catalog_file = server.archive("first/meta/backup.info", b"STARTED")
    stored = server.names.stored_archive_file("first/meta/backup.info")
    server.until(lambda: len(server.stored(bucket)) == 11)
    server.settle()
    catalog_file.write_bytes(b"WAITING")
    server.until(lambda: server.store(bucket).get_bytes(stored) == b"WAITING")
    server.settle()
    catalog_file.write_bytes(b"DONE   ")
    server.restart()
    before = relay.requests
    server.until(lambda: server.store(bucket).get_bytes(stored) == b"DONE   ")
    server.settle()
    assert relay.requests - before < 10

    before = relay.requests
    for _ in range(5):
        time.sleep(0.02)
        server.copies.poll()
    assert relay.requests == before


def test_a_replaced_server_neither_writes_nor_prunes(server, bucket, tmp_path):
    server.back_up("monday")
    server.until_stored("monday")
    server.settle()
    stored = server.stored(bucket)
    shutil.copytree(server.home.root, tmp_path / "new")
    new = Server(tmp_path / "new", bucket, server.engine)
    take_over(new.store(bucket), new.home)

    server.archive(wal(1))
    server.plane.delete_backup(server.engine, "monday")
    server.until(lambda: "Another copy of this installation" in (server.status.problem or ""))
    server.settle()
    assert server.stored(bucket) == stored


def test_two_installations_share_a_bucket(server, bucket, tmp_path):
    other = Server(tmp_path / "other", bucket, server.engine)
    for each in (server, other):
        each.back_up("monday")
        each.until_stored("monday")
    other.plane.delete_backup(other.engine, "monday")
    other.until(lambda: not other.stored(bucket))
    assert server.stored(bucket) == {"backups/monday.tar", "backups/monday.json"}


def test_a_tenants_store_gets_its_backups_and_fails_alone(server, relay, buckets, tmp_path):
    tenants = buckets[1]
    server.bucket = buckets[0]
    store = {"endpoint": relay.bucket.endpoint, "bucket": tenants.name, "secretName": "keys"}
    configuration = SimpleNamespace(parameters={"backup": {"store": store}})
    engine = Engine(
        server.engine, configuration, catalog.plan("postgresql-development").spec, {}, True
    )
    secret = OneSecret(tenants)
    keys, secret.values = secret.values, {}

    def problem():
        return server.copies.use_own_store(secret, engine)

    assert "needs AWS_ACCESS_KEY_ID" in problem()
    server.back_up("monday")
    server.settle()
    assert server.phase("monday") == "Pending"
    secret.values = keys
    neighbour = Server(server.home.root, None, EngineId("shop", "other", "1"))
    with relay.down():
        server.until(lambda: "does not answer" in (problem() or ""))
        neighbour.archive(wal(1))
        server.until(lambda: neighbour.stored(buckets[0]))
        assert (server.status.problem, server.status.failing_own_stores) == (None, ["shop/orders"])
    server.until_stored("monday")
    assert not server.stored(buckets[0])

    shutil.rmtree(server.names.local_backups)
    assert fetch_engine(server.home, server.engine, server.store(buckets[0])).backups == ["monday"]
    server.plane.delete_backup(server.engine, "monday")
    server.until(lambda: not StoreLocations(server.home).has_own_store(server.engine))
    assert not server.stored(tenants)
