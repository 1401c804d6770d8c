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
from tests.conformance import clients, edge_case_data
from tests.helpers.stack import temporary_folder
from tests.helpers.waiting import eventually
from tests.kubernetes.sql_cluster import (
    CLUSTER_CLASSES,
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

_EXTRA_SETUP = (
    "CREATE TABLE `two\nT\n(lines\\` (`a'\"\n;` double, f float, shape geometry)",
    "INSERT INTO `two\nT\n(lines\\` VALUES (-1.2345678901234567e-300, -3.40282e38, NULL),"
    " (-0.000012345678901234567e0, 1.17549435e-38, ST_GeomFromText('LINESTRING(0 0, 1 1)'))",
    "CREATE TABLE gone (n int)",
    "CREATE VIEW of_gone AS SELECT n FROM gone",
    "DROP TABLE gone",
)
_EXTRA_QUERIES = ("SELECT *, f + 0e0 FROM `two\nT\n(lines\\`",)
_NEW_OWNER = replace(OWNER, password="of the copy")
_ENABLED = "SELECT event_name FROM information_schema.events WHERE status = 'ENABLED' ORDER BY 1"
_BERLIN = "SELECT HOUR(CONVERT_TZ('2026-07-01 12:00:00', 'UTC', 'Europe/Berlin'))"


@pytest.fixture(scope="module", params=CLUSTER_CLASSES)
def running(request):
    if request.param == "mariadb" and not Path(Galera.provider).exists():
        pytest.skip("Install mariadb-server and galera-4.")
    with temporary_folder() as folder:
        servers = CLUSTER_CLASSES[request.param](folder)
        try:
            servers.start()
            yield servers
        finally:
            servers.stop()


@pytest.fixture
def cluster(running):
    running.query(running.root, "DROP DATABASE IF EXISTS app")
    running.apply(running.instance)
    return running


@contextmanager
def new_service(cluster, database="app"):
    """Yields another service's cluster, which has no servers yet."""
    with temporary_folder() as folder:
        copy = type(cluster)(folder, database, _NEW_OWNER)
        try:
            yield copy
        finally:
            copy.stop()


@contextmanager
def restored(cluster, work, database="app"):
    with new_service(cluster, database) as copy:
        assert copy.run(copy.instance, "load", work) is None
        copy.start()
        copy.apply(copy.instance)
        yield copy


def logical_backup(cluster, work, **changed):
    """Puts a backup that an earlier release made into `work`."""
    shutil.copytree(
        stored_programs.LOGICAL / f"{cluster.family}-kubernetes", work, dirs_exist_ok=True
    )
    (work / "rows.sql.gz").write_bytes(gzip.compress((work / "rows.sql").read_bytes()))
    for name, text in changed.items():
        next(work.glob(f"{name}.*")).write_text(text)
    files = ["database.txt", "schema.sql", "rows.sql.gz", "triggers.sql"]
    (work / "checksums.txt").write_bytes(subprocess.check_output(["sha256sum", *files], cwd=work))
    return work


def with_users(cluster, *logins, **changes):
    return replace(cluster.instance, logins=[OWNER, READER, *logins], **changes)


def is_open(connection):
    try:
        connection.query("DO 1")
    except pymysql.OperationalError:
        return False
    return True


def test_tenants_have_their_database_and_nothing_of_the_server(cluster, tmp_path):
    cluster.query(
        OWNER, "CREATE TABLE words (word text)", "INSERT INTO words VALUES ('a')", database="app"
    )
    assert cluster.query(READER, "SELECT word FROM app.words") == (("a",),)
    # Only a statement that reads a table waits for the member to catch up.
    statements = (
        cluster.workload.sync_statement,
        "SELECT * FROM app.words",
        "SET time_zone = 'UTC'",
        _BERLIN,
    )
    for host in HOSTS:
        assert cluster.query(OWNER, *statements, host=host) == ((14,),)
    (file := tmp_path / "of-the-host").write_text("secret")
    refused = [(OWNER, escape.format(file)) for escape in clients.MySql.escapes]
    refused += [(OWNER, "SELECT * FROM _chandlery.writers"), (READER, "DELETE FROM words")]
    for login, statement in refused:
        with pytest.raises(pymysql.Error, match=r"denied"):
            cluster.query(login, statement, database="app")
    with pytest.raises(pymysql.Error, match=r"(?i)storage engine|NO_ENGINE_SUBSTITUTION"):
        cluster.query(OWNER, "CREATE TABLE app.loose (n int) ENGINE = MyISAM")


def test_the_server_accepts_every_allowed_collation_and_sql_mode(cluster):
    for collation in cluster.workload.collations:
        rows = cluster.query(
            cluster.root, f"SET collation_server = '{collation}'", "SELECT @@character_set_server"
        )
        assert rows == ((collation.partition("_")[0],),)
    for mode in cluster.workload.sql_modes:
        [(modes,)] = cluster.query(cluster.root, f"SET sql_mode = '{mode}'", "SELECT @@sql_mode")
        assert mode in modes.split(",")


def test_a_grant_that_comes_early_makes_no_login(cluster):
    with pytest.raises(pymysql.Error):
        cluster.query(cluster.root, "GRANT SELECT ON app.* TO early")
    assert cluster.query(cluster.root, "SELECT 1 FROM mysql.user WHERE user = 'early'") == ()


def test_rotation_keeps_sessions_and_is_done_only_when_the_password_works(cluster):
    rotated = replace(READER, password="another")
    instance = replace(cluster.instance, logins=[OWNER, rotated])
    with cluster.connect(READER) as session:
        if cluster.rendered("User"):
            assert "Access denied for user 'readonly'" in cluster.run(instance, "logins", timeout=0)
        cluster.apply(instance)
        assert is_open(session)
    assert cluster.query(rotated, "SELECT 1") == ((1,),)
    with pytest.raises(pymysql.Error, match="Access denied"):
        cluster.connect(READER)


def test_a_user_that_is_demoted_or_dropped_loses_its_sessions_on_every_member(cluster):
    writer = InstanceLogin("user:etl", "etl", "writes", UserAccess.READ_WRITE)
    reader = replace(writer, access=UserAccess.READ_ONLY)
    cluster.query(OWNER, "CREATE TABLE app.words (word text)")
    cluster.apply(with_users(cluster, writer))
    cluster.query(writer, "INSERT INTO app.words VALUES ('a')")
    others, sessions = ([cluster.connect(who, host) for host in HOSTS] for who in (READER, writer))
    if cluster.rendered("Grant"):
        assert "lack their grants" in cluster.run(with_users(cluster, reader), "logins", timeout=0)
    cluster.apply(with_users(cluster, reader))
    assert not any(map(is_open, sessions))
    with pytest.raises(pymysql.Error, match="denied"):
        cluster.query(reader, "INSERT INTO app.words VALUES ('b')")

    sessions = [cluster.connect(reader, host) for host in HOSTS]
    cluster.apply(with_users(cluster, reader))
    assert all(map(is_open, sessions))
    cluster.apply(with_users(cluster, dropped_usernames=["etl"]))
    assert not any(map(is_open, sessions))
    assert all(map(is_open, others))
    # MySQL meets an unknown user with a plugin drawn at random, which may be one that is off.
    refusals = "Access denied|Plugin 'mysql_native_password' is not loaded"
    with pytest.raises(pymysql.Error, match=refusals):
        cluster.connect(reader, REPLICA)


def test_blocked_tenants_cannot_connect_and_a_backup_works(cluster, tmp_path):
    closed = replace(cluster.instance, tenants_blocked=True)
    sessions = [cluster.connect(OWNER, host) for host in HOSTS]
    cluster.apply(closed)
    assert not any(map(is_open, sessions))
    cluster.simulate_operator(closed)
    for host in HOSTS:
        with pytest.raises(pymysql.Error, match="locked"):
            cluster.connect(OWNER, host)
    assert cluster.run(closed, "dump", tmp_path) is None


def test_logins_and_backups_work_while_tenants_have_every_connection(cluster, tmp_path):
    rotated = replace(OWNER, password="another")
    with ExitStack() as stack:
        for login in (OWNER, READER):
            for _ in range(int(SETTINGS["max_connections"])):
                stack.enter_context(cluster.connect(login))
            with pytest.raises(pymysql.Error, match="max_user_connections"):
                cluster.connect(login)
        cluster.apply(replace(cluster.instance, logins=[rotated, READER]))
        assert cluster.run(cluster.instance, "dump", tmp_path) is None
    eventually(
        lambda: (
            not cluster.query(
                cluster.root, "SELECT 1 FROM information_schema.processlist WHERE user = 'app'"
            )
        )
    )
    assert cluster.query(rotated, "SELECT 1") == ((1,),)


def test_a_copy_under_another_name_answers_alike_to_its_own_logins_only(cluster, tmp_path):
    setup, queries = edge_case_data.BY_FAMILY[cluster.family]
    programs, calls = stored_programs.BY_FAMILY[cluster.family]
    etl = InstanceLogin("user:etl", "etl", "writes", UserAccess.READ_WRITE)
    cluster.apply(with_users(cluster, etl))
    cluster.query(OWNER, *programs, *setup, *_EXTRA_SETUP, database="app")
    assert cluster.run(cluster.instance, "dump", tmp_path) is None
    cluster.apply(with_users(cluster, dropped_usernames=["etl"]))
    checks = (*queries, *_EXTRA_QUERIES, *calls)
    before = [Counter(cluster.query(OWNER, query, database="app")) for query in checks]

    with new_service(cluster, "new_name") as copy:
        for _ in range(2):  # A Job may be tried again.
            assert copy.run(copy.instance, "load", tmp_path) is None
        copy.start()
        copy.apply(copy.instance)
        assert [
            Counter(copy.query(_NEW_OWNER, query, database="new_name")) for query in checks
        ] == before
        assert copy.query(_NEW_OWNER, _ENABLED) == (("nightly",),)
        assert copy.query(_NEW_OWNER, copy.workload.sync_statement, _ENABLED, host=REPLICA) == ()
        assert copy.query(_NEW_OWNER, _BERLIN, host=REPLICA) == ((14,),)
        for login in (OWNER, cluster.root):
            with pytest.raises(pymysql.Error, match="Access denied"):
                copy.connect(login)
        assert copy.query(copy.root, "SELECT 1 FROM mysql.user WHERE user = 'etl'") == ()
        for statement in ("CREATE DATABASE app", "CREATE DATABASE newxname"):
            with pytest.raises(pymysql.Error, match="denied"):
                copy.query(_NEW_OWNER, statement)
        if cluster.family == "mysql":
            # Or the operator would let an empty member join without the restored rows.
            assert copy.query(copy.root, "SELECT @@gtid_purged <> ''") == ((1,),)


def test_a_backup_is_consistent_and_has_the_events_of_every_member(cluster, tmp_path):
    tables = ("a", "b")
    cluster.query(OWNER, *(f"CREATE TABLE app.{table} (n int PRIMARY KEY)" for table in tables))
    event = "CREATE EVENT app.{} ON SCHEDULE EVERY 1 DAY STARTS '2036-01-01' {} DO DO 1"
    other = REPLICA if cluster.family == "mariadb" else PRIMARY
    cluster.query(OWNER, event.format("running", ""), event.format("paused", "DISABLE"), host=other)
    with ThreadPoolExecutor() as pool, cluster.connect(OWNER, database="app") as session:
        dumping, number = None, 0
        while not (dumping and dumping.done()):
            session.begin()
            for table in tables:
                session.query(f"INSERT INTO {table} VALUES ({number})")
            session.commit()
            dumping = dumping or pool.submit(cluster.run, cluster.instance, "dump", tmp_path)
            number += 1
            time.sleep(0.005)
    assert dumping.result() is None
    with restored(cluster, tmp_path) as copy:
        [(a, b)] = copy.query(
            _NEW_OWNER, "SELECT count(*), (SELECT count(*) FROM app.b) FROM app.a"
        )
        assert 0 < a == b < number
        assert copy.query(_NEW_OWNER, _ENABLED) == (("running",),)


def test_a_logical_backup_of_an_earlier_release_restores_under_another_name(cluster, tmp_path):
    programs, calls = stored_programs.BY_FAMILY[cluster.family]
    cluster.query(OWNER, *programs, database="app")
    before = [cluster.query(OWNER, call, database="app") for call in calls]
    with restored(cluster, logical_backup(cluster, tmp_path), "shop") as copy:
        assert [copy.query(_NEW_OWNER, call, database="shop") for call in calls] == before


def test_a_backup_is_encrypted_and_a_changed_one_is_refused(cluster, tmp_path):
    assert cluster.run(cluster.instance, "dump", tmp_path) is None
    archive = tmp_path / "data.zst.enc"
    assert subprocess.run(["zstd", "-tq", archive], check=False).returncode
    with new_service(cluster) as copy:
        assert "signature does not match" in copy.run(
            copy.instance, "load", tmp_path, backup_key="other"
        )
        assert "key of this backup is missing" in copy.run(
            copy.instance, "load", tmp_path, backup_key=""
        )
        with archive.open("ab") as file:
            file.write(b"more")
        assert "signature does not match" in copy.run(copy.instance, "load", tmp_path)


def test_a_changed_logical_backup_is_refused_or_runs_as_no_more_than_the_owner(cluster, tmp_path):
    with new_service(cluster) as copy:

        def load(**changed):
            return copy.run(copy.instance, "load", logical_backup(cluster, tmp_path, **changed))

        for database in ("a/b", "mysql"):
            assert "names no database" in load(database=f"{database}\tutf8mb4_bin\n")
        assert "denied" in load(schema="SET GLOBAL local_infile = ON;\n")
        assert "ERROR" in load(schema=f"system touch {tmp_path}/ran\n")
        assert not (tmp_path / "ran").exists()
        (tmp_path / "schema.sql").write_text("")
        assert "checksums do not match" in copy.run(copy.instance, "load", tmp_path)
