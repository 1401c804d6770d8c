"""MariaDB's and MySQL's option files and Job scripts, on real Galera and Group Replication."""

import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pymysql
import pytest

from contract.kinds.user import Access
from runtime.planes.kubernetes.site import Login, Origin, Receipt
from tests.conformance import awkward, clients
from tests.kubernetes.sql_bench import BENCHES, HOSTS, OWNER, READER, REPLICA, SETTINGS, Galera
from tests.support.stack import open_folder

pytestmark = [pytest.mark.long, pytest.mark.slow]

_MORE = (
    "CREATE TABLE `two\nT\n(lines\\` (`a'\"\n;` double, f float, shape geometry)",
    "INSERT INTO `two\nT\n(lines\\` VALUES (-1.2345678901234567e-300, -3.40282e38, NULL),"
    " (-0.000012345678901234567e0, 1.17549435e-38, ST_GeomFromText('LINESTRING(0 0, 1 1)'))",
    "CREATE EVENT nightly ON SCHEDULE EVERY 1 DAY STARTS '2036-01-01' DO DELETE FROM nothing",
)
_IN_MORE = (
    "SELECT *, f + 0e0 FROM `two\nT\n(lines\\`",
    "SELECT event_name, status FROM information_schema.events",
)


@pytest.fixture(scope="module", params=BENCHES)
def running(request):
    if request.param == "mariadb" and not Path(Galera.provider).exists():
        pytest.skip("Install mariadb-server and galera-4.")
    with open_folder() as folder:
        made = BENCHES[request.param](folder)
        try:
            made.start()
            yield made
        finally:
            made.stop()


@pytest.fixture
def bench(running):
    running.ask(running.root, "DROP DATABASE IF EXISTS app", "DROP DATABASE IF EXISTS new_name")
    running.apply(running.site)
    return running


def as_copy(site):
    receipt = Receipt(name="one", id="one", folders=[], facts={}, size_bytes=1, parameters={})
    origin = Origin(engine=site.engine.id, store=site.store, backup=receipt)
    return replace(site, serves=False, origin=origin)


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
    assert bench.ask(OWNER, "SELECT @@max_connections") == ((int(SETTINGS["max_connections"]),),)
    (file := tmp_path / "of-the-host").write_text("secret")
    refused = [(OWNER, each.format(file)) for each in clients.MySql.escapes]
    refused += [(OWNER, "SELECT * FROM _chandlery.writers"), (READER, "DELETE FROM words")]
    for login, statement in refused:
        with pytest.raises(pymysql.Error, match=r"denied"):
            bench.ask(login, statement, database="app")
    with pytest.raises(pymysql.Error, match=r"(?i)storage engine|NO_ENGINE_SUBSTITUTION"):
        bench.ask(OWNER, "CREATE TABLE app.loose (n int) ENGINE = MyISAM")


def test_the_server_knows_every_value_that_passes_unseen(bench):
    for each in bench.workload.collations:
        said = bench.ask(
            bench.root, f"SET collation_server = '{each}'", "SELECT @@character_set_server"
        )
        assert said == ((each.partition("_")[0],),)
    for each in bench.workload.modes:
        [(modes,)] = bench.ask(bench.root, f"SET sql_mode = '{each}'", "SELECT @@sql_mode")
        assert each in modes.split(",")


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
    writer = Login("user:etl", "etl", "writes", Access.READ_WRITE)
    reader = replace(writer, access=Access.READ_ONLY)
    bench.ask(OWNER, "CREATE TABLE app.words (word text)")
    bench.apply(with_users(bench, writer))
    bench.ask(writer, "INSERT INTO app.words VALUES ('a')")
    others, sessions = ([bench.connect(who, each) for each in HOSTS] for who in (READER, writer))
    if bench.rendered("Grant"):
        assert "lack their grants" in bench.run(with_users(bench, reader), "logins", patience=0)
    bench.apply(with_users(bench, reader))
    assert not any(map(is_open, sessions))
    with pytest.raises(pymysql.Error, match="denied"):
        bench.ask(reader, "INSERT INTO app.words VALUES ('b')")

    sessions = [bench.connect(reader, each) for each in HOSTS]
    bench.apply(with_users(bench, reader))
    assert all(map(is_open, sessions))
    bench.apply(with_users(bench, dropped=["etl"]))
    assert not any(map(is_open, sessions))
    assert all(map(is_open, others))
    # MySQL meets an unknown user with a plugin drawn at random, which may be one that is off.
    refusals = "Access denied|Plugin 'mysql_native_password' is not loaded"
    with pytest.raises(pymysql.Error, match=refusals):
        bench.connect(reader, REPLICA)


def test_while_it_is_closed_no_tenant_is_in_and_a_backup_works(bench, tmp_path):
    closed = replace(bench.site, closed=True)
    sessions = [bench.connect(OWNER, each) for each in HOSTS]
    bench.apply(closed)
    assert not any(map(is_open, sessions))
    bench.play_operator(closed)
    for host in HOSTS:
        with pytest.raises(pymysql.Error, match="locked"):
            bench.connect(OWNER, host)
    assert bench.run(closed, "dump", tmp_path) is None
    bench.apply(bench.site)
    assert bench.run(as_copy(bench.site), "load", tmp_path) is None


def test_a_backup_gives_back_every_value_under_another_name_and_at_a_second_try(bench, tmp_path):
    making, queries = awkward.BY_FAMILY[bench.family]
    bench.ask(OWNER, *making, *_MORE, database="app")
    assert bench.run(bench.site, "dump", tmp_path) is None
    before = [bench.ask(OWNER, each, database="app") for each in (*queries, *_IN_MORE)]
    assert all(before)
    bench.ask(OWNER, "DROP DATABASE app")
    copy = as_copy(bench.with_database("new_name"))
    bench.apply(copy)
    for _ in range(2):
        assert bench.run(copy, "load", tmp_path) is None
    assert [bench.ask(OWNER, each, database="new_name") for each in (*queries, *_IN_MORE)] == before
    # The grant's underscore is no wildcard.
    with pytest.raises(pymysql.Error, match="denied"):
        bench.ask(OWNER, "CREATE DATABASE newxname")


def test_a_backup_is_of_one_moment(bench, tmp_path):
    tables = ("a", "b")
    bench.ask(OWNER, *(f"CREATE TABLE app.{each} (n int PRIMARY KEY)" for each in tables))
    with ThreadPoolExecutor() as pool, bench.connect(OWNER, database="app") as session:
        dumping, number = None, 0
        while not (dumping and dumping.done()):
            session.begin()
            for each in tables:
                session.query(f"INSERT INTO {each} VALUES ({number})")
            session.commit()
            dumping, number = (
                dumping or pool.submit(bench.run, bench.site, "dump", tmp_path),
                number + 1,
            )
    assert dumping.result() is None
    assert bench.run(as_copy(bench.site), "load", tmp_path) is None
    [(a, b)] = bench.ask(OWNER, "SELECT count(*), (SELECT count(*) FROM app.b) FROM app.a")
    assert 0 < a == b < number


def test_a_backup_that_could_not_be_restored_fails(bench, tmp_path):
    making = ("CREATE TABLE t (n int)", "CREATE VIEW v AS SELECT n FROM t", "DROP TABLE t")
    bench.ask(OWNER, *making, database="app")
    assert "invalid table" in bench.run(bench.site, "dump", tmp_path)
    assert not (tmp_path / "checksums.txt").exists()


def test_a_changed_backup_is_refused_or_runs_as_no_more_than_the_owner(bench, tmp_path):
    good, copy = tmp_path / "good", as_copy(bench.site)
    good.mkdir()
    bench.ask(OWNER, "CREATE TABLE app.words (word text)")
    assert bench.run(bench.site, "dump", good) is None

    def load(file, text, *, summed=True):
        work = shutil.copytree(good, tmp_path / "work", dirs_exist_ok=True)
        (work / file).write_text(text)
        if summed:
            (work / "checksums.txt").write_bytes(
                subprocess.check_output(["sha256sum", file], cwd=work)
            )
        return bench.run(copy, "load", work)

    assert "checksums do not match" in load("schema.sql", "", summed=False)
    assert "names no database" in load("database.txt", "a/b\tutf8mb4_bin\n")
    assert bench.ask(OWNER, "SHOW TABLES FROM app") == (("words",),)
    assert "denied" in load("schema.sql", "SET GLOBAL local_infile = ON;\n")
    assert "ERROR" in load("schema.sql", f"system touch {tmp_path}/ran\n")
    assert not (tmp_path / "ran").exists()
