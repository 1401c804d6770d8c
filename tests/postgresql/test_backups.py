"""Barman's backups are compressed, incremental where they can be, and need no other to restore."""

import fcntl
import json
import shutil
import time
from contextlib import ExitStack, contextmanager
from datetime import timedelta

import pytest

from chandlery.adapters.tools import ensure_installed
from chandlery.contract.meta import utc_now
from chandlery.controller.families.postgresql.local import (
    archive,
    backup_script,
    barman,
    barman_script,
)
from chandlery.controller.planes.interface import BackupSource, DriverError
from tests.chaos import small_disks
from tests.chaos.waiting import UnsupportedFaultError
from tests.helpers.waiting import eventually
from tests.postgresql import engines

FILL = """CREATE TABLE notes AS SELECT n, 'note ' || n AS body FROM generate_series(1, 200000) n;
    CREATE INDEX ON notes (n)"""
DIGEST = "SELECT count(*), md5(string_agg(body, '' ORDER BY n)) FROM notes"
DAY = 24 * 3600


def folder_of(service, source):
    return service.machine.plane.backup_path(source.engine, source.name)


def archive_of(service):
    data_id = service.engine.configuration.data_id
    return archive.archive_folder(service.machine.plane, service.engine.id, data_id)


def archive_everything(service):
    service.sql("SELECT pg_logical_emit_message(true, 'test', '')")
    [(name,)] = service.as_superuser("SELECT pg_walfile_name(pg_switch_wal())")
    eventually(lambda: name in archive.list_segments(archive_of(service)))
    return name


def restore_to_the_end(service, source):
    service.restore(source, utc_now() + timedelta(days=1))


@contextmanager
def damaged(file):
    original = file.read_bytes()
    middle = len(original) // 2
    file.write_bytes(original[:middle] + bytes([original[middle] ^ 1]) + original[middle + 1 :])
    try:
        yield
    finally:
        file.write_bytes(original)


@pytest.fixture(scope="module")
def incremental(service):
    """An incremental backup whose full one was deleted, both results, and the data's digest."""
    service.sql(FILL)
    full, results = service.back_up(), [service.last_backup]
    service.sql("UPDATE notes SET body = 'changed' WHERE n < 100; DELETE FROM notes WHERE n = 500")
    source = service.back_up()
    assert service.machine.plane.delete_backup(full.engine, full.name)
    return source, [*results, service.last_backup], service.sql(DIGEST)


def test_the_first_backup_is_compressed_and_the_next_has_only_the_changes(service, incremental):
    _, (full, changes), _ = incremental
    [(data_bytes,)] = service.as_superuser("SELECT sum(pg_database_size(oid)) FROM pg_database")
    assert (full.is_incremental, changes.is_incremental) == (False, True)
    assert (full.engine_major, full.format) == ("17", "barman")
    assert full.size_bytes < data_bytes / 3
    assert changes.size_bytes < full.size_bytes / 10
    assert service.as_superuser("TABLE pg_replication_slots") == []


def test_backups_and_wal_restore_on_a_home_at_another_path(service, incremental):
    source, _, at_backup = incremental
    service.sql("INSERT INTO notes VALUES (0, 'after the backup')")
    archive_everything(service)
    with engines.machine("é 'new'") as other:
        copy = engines.Service(other)
        shutil.copytree(folder_of(service, source), folder_of(copy, source))
        other.plane.chown_engine_files(source.engine)
        copy.restore(source)  # There is no archive yet.
        assert copy.sql(DIGEST) == at_backup
        shutil.copytree(archive_of(service), archive.archive_folder(other.plane, source.engine, ""))
        other.plane.chown_engine_files(source.engine)
        restore_to_the_end(copy, source)
        assert copy.sql(DIGEST) == service.sql(DIGEST) != at_backup
        archive_everything(copy)
        copy.back_up()


@pytest.mark.parametrize("which", [0, 1], ids=["full", "incremental"])
def test_a_damaged_backup_is_refused(service, incremental, new_service, which):
    file = sorted(folder_of(service, incremental[0]).glob("parts/*/data/base.tar.zst"))[which]
    with damaged(file), pytest.raises(DriverError, match=r"is damaged: .*base\.tar\.zst is not as"):
        new_service().restore(incremental[0])


def test_a_backup_is_a_full_one_if_the_last_full_one_is_damaged(service, incremental):
    with damaged(min(folder_of(service, incremental[0]).glob("parts/*/data/base.tar.zst"))):
        source = service.back_up()
    assert service.machine.plane.delete_backup(source.engine, source.name)
    assert not service.last_backup.is_incremental


@pytest.fixture
def backed_up(new_service):
    service = new_service()
    service.converge()
    service.sql(FILL)
    service.back_up()
    return service


@pytest.mark.long
def test_a_backup_ends_although_the_archive_begins_to_fail(backed_up, new_service):
    service, copy = backed_up, new_service()
    service.sql("DELETE FROM notes WHERE n > 10")
    with (archive_of(service) / ".lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # The archive stands still, but has not failed yet.
        waiting = "SELECT 1 FROM pg_stat_progress_basebackup WHERE phase LIKE '%wal archiving%'"
        assert not service.driver.backups.back_up(service.engine, "during")
        eventually(lambda: service.as_superuser(waiting))
        archive_of(service).chmod(0o500)
    assert eventually(lambda: service.driver.backups.back_up(service.engine, "during"))
    assert service.observe().archive_problem
    copy.restore(BackupSource(service.engine.id, "during", ""))
    assert copy.sql(DIGEST) == service.sql(DIGEST)


@pytest.mark.long
def test_a_backup_is_a_full_one_if_wal_summaries_are_lost(backed_up, new_service):
    service, copy = backed_up, new_service()
    service.sql("DELETE FROM notes WHERE n > 10")
    service.back_up()
    for summary in service.layout.data_folder().glob("pg_wal/summaries/*"):
        summary.unlink()
    copy.restore(service.back_up())
    assert not service.last_backup.is_incremental
    assert copy.sql(DIGEST) == service.sql(DIGEST)


@pytest.fixture(params=["exec", "noexec"])
def service_with_backup_disk(request, new_service):
    service = new_service()
    service.converge()
    with ExitStack() as stack:
        if request.param == "noexec":
            folder = service.machine.plane.backup_path(service.engine.id, "any").parent
            try:
                stack.enter_context(small_disks.mounted(folder, 512, execution="noexec"))
            except UnsupportedFaultError as reason:
                pytest.skip(str(reason))
        yield service


@pytest.mark.long
def test_a_backup_confirms_no_commit_that_waits_for_a_replica(service_with_backup_disk):
    service = service_with_backup_disk
    # Patroni sets this while a plan requires a synchronous replica and there is none.
    service.as_superuser("ALTER SYSTEM SET synchronous_standby_names = '*'")
    service.as_superuser("SELECT pg_reload_conf()")
    eventually(lambda: service.sql("SHOW synchronous_standby_names") == [("*",)])
    waiting = "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
    with service.connect() as writer:
        writer.pgconn.send_query(b"CREATE TABLE unconfirmed ()")
        eventually(lambda: service.as_superuser(waiting))
        service.back_up()
        assert service.as_superuser(waiting)
        writer.close()


@pytest.mark.long
def test_a_backup_that_is_given_up_leaves_nothing_behind(backed_up):
    service, plane = backed_up, backed_up.machine.plane
    assert not service.driver.backups.back_up(service.engine, "unwanted")
    eventually(
        lambda: service.as_superuser("SELECT 1 FROM pg_stat_replication WHERE sent_lsn > '0/0'")
    )
    eventually(lambda: plane.delete_backup(service.engine.id, "unwanted"))
    left = "SELECT 1 FROM pg_replication_slots UNION ALL SELECT 1 FROM pg_stat_replication"
    eventually(lambda: not service.as_superuser(left))
    assert not list(plane.backup_path(service.engine.id, "").glob("unwanted*"))


@pytest.mark.long
def test_backups_and_recovery_go_on_across_a_switchover(new_service):
    service, copy = new_service("postgresql-platform-ha"), new_service()
    members = service.converge().members
    service.sql(FILL)
    full = service.back_up()
    old, new = (next(m.name for m in members if m.role == r) for r in ("primary", "synchronous"))
    service.driver.move_primary(service.engine, old, new, force=False)
    eventually(lambda: service.observe().details.get("currentPrimary") == new)
    service.converge()
    service.sql("DELETE FROM notes WHERE n > 1000")
    changes = service.back_up()
    assert service.last_backup.is_incremental
    service.sql("DELETE FROM notes WHERE n > 10")
    assert archive_everything(service).startswith("00000002")
    for source in (full, changes):
        restore_to_the_end(copy, source)
        assert copy.sql(DIGEST) == service.sql(DIGEST)


@pytest.mark.long
def test_each_major_version_is_backed_up_and_restored(new_service):
    service = new_service(release="16.14")
    service.converge()
    service.sql(FILL)
    for release, has_incrementals in (("16.14", False), ("17.10", True), ("18.6", True)):
        if release != service.engine.configuration.engine_version:
            service.upgrade(release)
        service.back_up()
        assert not service.last_backup.is_incremental
        service.sql("DELETE FROM notes WHERE n = (SELECT max(n) FROM notes)")
        source = service.back_up()
        assert service.last_backup.is_incremental == has_incrementals
        assert service.last_backup.engine_major == release[:2]
        copy = new_service(release=release)
        copy.restore(source)
        assert copy.sql(DIGEST) == service.sql(DIGEST)


def test_a_backup_that_does_not_fit_says_so_and_not_what_it_cleaned_up():
    output = """ERROR: Backup failed copying files.
DETAILS: data transfer failure on directory './parts/20270104T044803/data'
pg_basebackup error:
pg_basebackup: error: could not write to file "base.tar.zst": No space left on device
pg_basebackup: removing contents of data directory "./parts/20270104T044803/data"
"""
    cause = 'could not write to file "base.tar.zst": No space left on device'
    assert barman_script.find_cause(output) == cause
    assert barman_script.find_cause("") == "it ended without a message"


def write_summary(folder, days_ago, full_days_ago, size_bytes=10, data_id=""):
    ids = (time.localtime(time.time() - days * DAY) for days in (days_ago, full_days_ago))
    own, full = (time.strftime("%Y%m%dT%H%M%S", moment) for moment in ids)
    summary = {"id": own, "full_id": full, "size_bytes": size_bytes, "full_size_bytes": 100}
    folder.mkdir()
    (folder / "backup.json").write_text(json.dumps(summary | {"data_id": data_id}))


@pytest.mark.parametrize(
    ("newest", "builds_on"),
    [
        ({"days_ago": 1, "full_days_ago": 6}, "newest"),
        ({"days_ago": 1, "full_days_ago": 7}, None),
        ({"days_ago": 1, "full_days_ago": 6, "size_bytes": 51}, None),
        ({"days_ago": -1, "full_days_ago": -1}, None),
        ({"days_ago": 1, "full_days_ago": 1, "data_id": "other"}, "older"),
    ],
)
def test_a_full_backup_is_due_weekly_or_when_much_has_changed(tmp_path, newest, builds_on):
    write_summary(tmp_path / "older", 2, 3)
    write_summary(tmp_path / "newest", **newest)
    write_summary(tmp_path / "unfinished.partial", 0, 0)
    (tmp_path / "of-the-last-release").mkdir()
    previous = backup_script.find_previous(tmp_path, "")
    assert (previous and previous[0].name) == builds_on


@pytest.mark.parametrize("program", ["file", "rsync", "zstd"])
def test_barman_comes_with_the_programs_that_a_minimal_server_lacks(program):
    ensure_installed([barman.TOOLS])
    path = barman.extend_path({"PATH": "/nonexistent"})["PATH"]
    assert shutil.which(program, path=path)
