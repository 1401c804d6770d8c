"""MariaDB's and MySQL's option files and Job scripts, on real Galera and Group Replication."""

import gzip
import shutil
import subprocess
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import pymysql
import pytest

from chandlery.contract.kinds.user import UserAccess
from chandlery.controller.planes.kubernetes.instance_spec import InstanceLogin
from tests.conformance import awkward, clients
from tests.helpers.stack import open_folder
from tests.helpers.waiting import eventually
from tests.kubernetes.sql_bench import (
    BENCHES,
    HOSTS,
    OWNER,
    PRIMARY,
    READER,
    REPLICA,
    SETTINGS,
    Galera,
)
from tests.mysql import stored_programs

pytestmark = [pytest.mark.long, pytest.mark.slow]

_MORE = (
    "CREATE TABLE `two\nT\n(lines\\` (`a'\"\n;` double, f float, shape geometry)",
    "INSERT INTO `two\nT\n(lines\\` VALUES (-1.2345678901234567e-300, -3.40282e38, NULL),"
    " (-0.000012345678901234567e0, 1.17549435e-38, ST_GeomFromText('LINESTRING(0 0, 1 1)'))",
    "CREATE TABLE gone (n int)",
    "CREATE VIEW of_gone AS SELECT n FROM gone",
    "DROP TABLE gone",
)
_IN_MORE = ("SELECT *, f + 0e0 FROM `two\nT\n(lines\\`",)
_NEW_OWNER = replace(OWNER, password="of the copy")
_ENABLED = "SELECT event_name FROM information_schema.events WHERE status = 'ENABLED' ORDER BY 1"
_BERLIN = "SELECT HOUR(CONVERT_TZ('2026-07-01 12:00:00', 'UTC', 'Europe/Berlin'))"


@pytest.fixture(scope="module", params=BENCHES)
def running(request):
    if request.param == "mariadb" and not Path(Galera.provider).exists():
        pytest.skip("Install mariadb-server and galera-4.")
    with open_folder() as folder:
        servers = BENCHES[request.param](folder)
        try:
            servers.start()
            yield servers
        finally:
            servers.stop()


@pytest.fixture
def bench(running):
    running.ask(running.root, "DROP DATABASE IF EXISTS app")
    running.apply(running.site)
    return running


@contextmanager
def new_service(bench, database="app"):
    """Yields another service's bench, which has no servers yet."""
    with open_folder() as folder:
        copy = type(bench)(folder, database, _NEW_OWNER)
        try:
            yield copy
        finally:
            copy.stop()


@contextmanager
def restored(bench, work, database="app"):
    with new_service(bench, database) as copy:
        assert copy.run(copy.site, "load", work) is None
        copy.start()
        copy.apply(copy.site)
        yield copy


def logical_backup(bench, work, **changed):
    """Puts a backup that an earlier release made into `work`."""
    shutil.copytree(
        stored_programs.LOGICAL / f"{bench.family}-kubernetes", work, dirs_exist_ok=True
    )
    (work / "rows.sql.gz").write_bytes(gzip.compress((work / "rows.sql").read_bytes()))
    for name, text in changed.items():
        next(work.glob(f"{name}.*")).write_text(text)
    files = ["database.txt", "schema.sql", "rows.sql.gz", "triggers.sql"]
    (work / "checksums.txt").write_bytes(subprocess.check_output(["sha256sum", *files], cwd=work))
    return work


def with_users(bench, *logins, **changes):
    return replace(bench.site, logins=[OWNER, READER, *logins], **changes)


def is_open(connection):
    try:
        connection.query("DO 1")
    except pymysql.OperationalError:
        return False
    return True


def test_tenants_have_their_database_and_nothing_of_the_server(bench, tmp_path):
    bench.ask(
        OWNER, "CREATE TABLE words (word text)", "INSERT INTO words VALUES ('a')", database="app"
    )
    assert bench.ask(READER, "SELECT word FROM app.words") == (("a",),)
    # Only a statement that reads a table waits for the member to catch up.
    statements = (
        bench.workload.sync_statement,
        "SELECT * FROM app.words",
        "SET time_zone = 'UTC'",
        _BERLIN,
    )
    for host in HOSTS:
        assert bench.ask(OWNER, *statements, host=host) == ((14,),)
    (file := tmp_path / "of-the-host").write_text("secret")
    refused = [(OWNER, escape.format(file)) for escape in clients.MySql.escapes]
    refused += [(OWNER, "SELECT * FROM _chandlery.writers"), (READER, "DELETE FROM words")]
    for login, statement in refused:
        with pytest.raises(pymysql.Error, match=r"denied"):
            bench.ask(login, statement, database="app")
    with pytest.raises(pymysql.Error, match=r"(?i)storage engine|NO_ENGINE_SUBSTITUTION"):
        bench.ask(OWNER, "CREATE TABLE app.loose (n int) ENGINE = MyISAM")


def test_the_server_knows_every_value_that_passes_unseen(bench):
    for collation in bench.workload.collations:
        rows = bench.ask(
            bench.root, f"SET collation_server = '{collation}'", "SELECT @@character_set_server"
        )
        assert rows == ((collation.partition("_")[0],),)
    for mode in bench.workload.sql_modes:
        [(modes,)] = bench.ask(bench.root, f"SET sql_mode = '{mode}'", "SELECT @@sql_mode")
        assert mode in modes.split(",")


def test_a_grant_that_comes_early_makes_no_login(bench):
    with pytest.raises(pymysql.Error):
        bench.ask(bench.root, "GRANT SELECT ON app.* TO early")
    assert bench.ask(bench.root, "SELECT 1 FROM mysql.user WHERE user = 'early'") == ()


def test_rotation_keeps_sessions_and_is_done_only_when_the_password_works(bench):
    rotated = replace(READER, password="another")
    site = replace(bench.site, logins=[OWNER, rotated])
    with bench.connect(READER) as session:
        if bench.rendered("User"):
            assert "Access denied for user 'readonly'" in bench.run(site, "logins", patience=0)
        bench.apply(site)
        assert is_open(session)
    assert bench.ask(rotated, "SELECT 1") == ((1,),)
    with pytest.raises(pymysql.Error, match="Access denied"):
        bench.connect(READER)


def test_a_user_that_is_demoted_or_dropped_loses_its_sessions_on_every_member(bench):
    writer = InstanceLogin("user:etl", "etl", "writes", UserAccess.READ_WRITE)
    reader = replace(writer, access=UserAccess.READ_ONLY)
    bench.ask(OWNER, "CREATE TABLE app.words (word text)")
    bench.apply(with_users(bench, writer))
    bench.ask(writer, "INSERT INTO app.words VALUES ('a')")
    others, sessions = ([bench.connect(who, host) for host in HOSTS] for who in (READER, writer))
    if bench.rendered("Grant"):
        assert "lack their grants" in bench.run(with_users(bench, reader), "logins", patience=0)
    bench.apply(with_users(bench, reader))
    assert not any(map(is_open, sessions))
    with pytest.raises(pymysql.Error, match="denied"):
        bench.ask(reader, "INSERT INTO app.words VALUES ('b')")

    sessions = [bench.connect(reader, host) for host in HOSTS]
    bench.apply(with_users(bench, reader))
    assert all(map(is_open, sessions))
    bench.apply(with_users(bench, dropped_usernames=["etl"]))
    assert not any(map(is_open, sessions))
    assert all(map(is_open, others))
    # MySQL meets an unknown user with a plugin drawn at random, which may be one that is off.
    refusals = "Access denied|Plugin 'mysql_native_password' is not loaded"
    with pytest.raises(pymysql.Error, match=refusals):
        bench.connect(reader, REPLICA)


def test_while_it_is_closed_no_tenant_is_in_and_a_backup_works(bench, tmp_path):
    closed = replace(bench.site, tenants_blocked=True)
    sessions = [bench.connect(OWNER, host) for host in HOSTS]
    bench.apply(closed)
    assert not any(map(is_open, sessions))
    bench.play_operator(closed)
    for host in HOSTS:
        with pytest.raises(pymysql.Error, match="locked"):
            bench.connect(OWNER, host)
    assert bench.run(closed, "dump", tmp_path) is None


def test_logins_and_backups_work_while_tenants_have_every_connection(bench, tmp_path):
    rotated = replace(OWNER, password="another")
    with ExitStack() as stack:
        for login in (OWNER, READER):
            for _ in range(int(SETTINGS["max_connections"])):
                stack.enter_context(bench.connect(login))
            with pytest.raises(pymysql.Error, match="max_user_connections"):
                bench.connect(login)
        bench.apply(replace(bench.site, logins=[rotated, READER]))
        assert bench.run(bench.site, "dump", tmp_path) is None
    eventually(
        lambda: (
            not bench.ask(
                bench.root, "SELECT 1 FROM information_schema.processlist WHERE user = 'app'"
            )
        )
    )
    assert bench.ask(rotated, "SELECT 1") == ((1,),)


def test_a_copy_under_another_name_answers_alike_to_its_own_logins_only(bench, tmp_path):
    setup, queries = awkward.BY_FAMILY[bench.family]
    programs, calls = stored_programs.BY_FAMILY[bench.family]
    etl = InstanceLogin("user:etl", "etl", "writes", UserAccess.READ_WRITE)
    bench.apply(with_users(bench, etl))
    bench.ask(OWNER, *programs, *setup, *_MORE, database="app")
    assert bench.run(bench.site, "dump", tmp_path) is None
    bench.apply(with_users(bench, dropped_usernames=["etl"]))
    checks = (*queries, *_IN_MORE, *calls)
    before = [Counter(bench.ask(OWNER, query, database="app")) for query in checks]

    with new_service(bench, "new_name") as copy:
        for _ in range(2):  # A Job may be tried again.
            assert copy.run(copy.site, "load", tmp_path) is None
        copy.start()
        copy.apply(copy.site)
        assert [
            Counter(copy.ask(_NEW_OWNER, query, database="new_name")) for query in checks
        ] == before
        assert copy.ask(_NEW_OWNER, _ENABLED) == (("nightly",),)
        assert copy.ask(_NEW_OWNER, copy.workload.sync_statement, _ENABLED, host=REPLICA) == ()
        assert copy.ask(_NEW_OWNER, _BERLIN, host=REPLICA) == ((14,),)
        for login in (OWNER, bench.root):
            with pytest.raises(pymysql.Error, match="Access denied"):
                copy.connect(login)
        assert copy.ask(copy.root, "SELECT 1 FROM mysql.user WHERE user = 'etl'") == ()
        for statement in ("CREATE DATABASE app", "CREATE DATABASE newxname"):
            with pytest.raises(pymysql.Error, match="denied"):
                copy.ask(_NEW_OWNER, statement)
        if bench.family == "mysql":
            # Or the operator would let an empty member join without the restored rows.
            assert copy.ask(copy.root, "SELECT @@gtid_purged <> ''") == ((1,),)


def test_a_backup_is_of_one_moment_and_has_the_events_of_every_member(bench, tmp_path):
    tables = ("a", "b")
    bench.ask(OWNER, *(f"CREATE TABLE app.{table} (n int PRIMARY KEY)" for table in tables))
    event = "CREATE EVENT app.{} ON SCHEDULE EVERY 1 DAY STARTS '2036-01-01' {} DO DO 1"
    other = REPLICA if bench.family == "mariadb" else PRIMARY
    bench.ask(OWNER, event.format("running", ""), event.format("paused", "DISABLE"), host=other)
    with ThreadPoolExecutor() as pool, bench.connect(OWNER, database="app") as session:
        dumping, number = None, 0
        while not (dumping and dumping.done()):
            session.begin()
            for table in tables:
                session.query(f"INSERT INTO {table} VALUES ({number})")
            session.commit()
            dumping = dumping or pool.submit(bench.run, bench.site, "dump", tmp_path)
            number += 1
            time.sleep(0.005)
    assert dumping.result() is None
    with restored(bench, tmp_path) as copy:
        [(a, b)] = copy.ask(_NEW_OWNER, "SELECT count(*), (SELECT count(*) FROM app.b) FROM app.a")
        assert 0 < a == b < number
        assert copy.ask(_NEW_OWNER, _ENABLED) == (("running",),)


def test_a_logical_backup_of_an_earlier_release_restores_under_another_name(bench, tmp_path):
    programs, calls = stored_programs.BY_FAMILY[bench.family]
    bench.ask(OWNER, *programs, database="app")
    before = [bench.ask(OWNER, call, database="app") for call in calls]
    with restored(bench, logical_backup(bench, tmp_path), "shop") as copy:
        assert [copy.ask(_NEW_OWNER, call, database="shop") for call in calls] == before


def test_the_bucket_shows_nothing_of_a_backup_and_a_changed_one_is_refused(bench, tmp_path):
    assert bench.run(bench.site, "dump", tmp_path) is None
    archive = tmp_path / "data.zst.enc"
    assert subprocess.run(["zstd", "-tq", archive], check=False).returncode
    with new_service(bench) as copy:
        assert "signature does not match" in copy.run(
            copy.site, "load", tmp_path, backup_key="other"
        )
        assert "key of this backup is missing" in copy.run(
            copy.site, "load", tmp_path, backup_key=""
        )
        with archive.open("ab") as file:
            file.write(b"more")
        assert "signature does not match" in copy.run(copy.site, "load", tmp_path)


def test_a_changed_logical_backup_is_refused_or_runs_as_no_more_than_the_owner(bench, tmp_path):
    with new_service(bench) as copy:

        def load(**changed):
            return copy.run(copy.site, "load", logical_backup(bench, tmp_path, **changed))

        for database in ("a/b", "mysql"):
            assert "names no database" in load(database=f"{database}\tutf8mb4_bin\n")
        assert "denied" in load(schema="SET GLOBAL local_infile = ON;\n")
        assert "ERROR" in load(schema=f"system touch {tmp_path}/ran\n")
        assert not (tmp_path / "ran").exists()
        (tmp_path / "schema.sql").write_text("")
        assert "checksums do not match" in copy.run(copy.site, "load", tmp_path)
