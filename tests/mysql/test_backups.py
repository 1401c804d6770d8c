# ruff: noqa: E501
import shutil
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pymysql
import pytest

from chandlery.adapters.files import folder_size
from chandlery.contract.quantities import MIB
from chandlery.controller.families.mariadb.local import server as mariadb
from chandlery.controller.families.mysql.local import memory_tables
from chandlery.controller.families.mysql.restore.takeover import MEMORY_COPY_DATABASE
from chandlery.controller.planes.interface import DriverError
from chandlery.controller.planes.local import backups
from chandlery.controller.planes.logins import ADMIN_LOGIN
from tests.conformance import edge_case_data
from tests.helpers.waiting import eventually
from tests.mysql import stored_programs
from tests.mysql.servers import Service

pytestmark = pytest.mark.slow

_BROKEN_VIEWS = (
    "CREATE TABLE gone (n int)",
    "CREATE TABLE narrowed (n int, m int)",
    "CREATE FUNCTION lost(n int) RETURNS int RETURN n",
    "CREATE VIEW of_gone AS SELECT n FROM gone",
    "CREATE VIEW over_that AS SELECT x.n FROM of_gone x",
    "CREATE VIEW of_column AS SELECT m, lost(n) AS n FROM narrowed",
    "DROP TABLE gone",
    "DROP FUNCTION lost",
    "ALTER TABLE narrowed DROP m",
)
_REPAIRS = (
    "CREATE TABLE gone AS SELECT 7 AS n",
    "ALTER TABLE narrowed ADD m int",
    "INSERT INTO narrowed VALUES (8, 9)",
    "CREATE FUNCTION lost(n int) RETURNS int RETURN n",
)
_OF_FAMILY = {
    "mariadb": (
        (
            "CREATE TABLE prices (n int) WITH SYSTEM VERSIONING",
            "INSERT INTO prices VALUES (1)",
            "UPDATE prices SET n = 2",
        ),
        "SELECT n, row_start, row_end FROM prices FOR SYSTEM_TIME ALL ORDER BY n",
    ),
    "mysql": (
        (
            "CREATE TABLE cached (n int, f float) ENGINE = MEMORY",
            "INSERT INTO cached VALUES (1, 1234567), (2, NULL)",
            "CREATE TRIGGER bump BEFORE INSERT ON cached FOR EACH ROW SET NEW.n = NEW.n + 10",
        ),
        "SELECT n, f + 0e0 FROM cached ORDER BY n",
    ),
}


@pytest.mark.parametrize("database", [pytest.param("app", marks=pytest.mark.long), "order"])
def test_whatever_worked_in_the_source_works_in_the_copy_for_its_own_logins(
    machine, source, database
):
    setup, queries = edge_case_data.BY_FAMILY[machine.family]
    programs, calls = stored_programs.BY_FAMILY[machine.family]
    special, query = _OF_FAMILY[machine.family]
    source.query(*programs, *_BROKEN_VIEWS, *special, *setup)
    source.query("CREATE DEFINER = etl VIEW of_etl AS SELECT id FROM orders", username=ADMIN_LOGIN)
    backup = source.back_up()
    assert folder_size(backup) < 10 * MIB
    checks = (*queries, query, "SELECT * FROM of_etl", *calls)
    expected = [Counter(source.query(statement)) for statement in checks]
    assert len(source.query(query)) == 2
    lines = source.query("SELECT line FROM log ORDER BY id")

    with machine.service(database, backup) as copy:
        assert [Counter(copy.query(statement)) for statement in checks] == expected
        assert copy.query("SELECT line FROM log ORDER BY id") == lines
        with pytest.raises(pymysql.Error, match="references invalid table"):
            copy.query("SELECT * FROM of_gone")
        assert copy.query(*_REPAIRS, "SELECT * FROM over_that, of_column") == ((7, 9, 8),)
        assert (
            copy.query("SELECT CONVERT_TZ('2026-07-01 12:00', 'UTC', 'Europe/Berlin')")[0][0].hour
            == 14
        )

        accounts = "SELECT user FROM mysql.user WHERE user NOT LIKE '%.%' ORDER BY 1"
        assert copy.query(accounts, username=ADMIN_LOGIN) == (
            ("app",),
            (ADMIN_LOGIN,),
            ("readonly",),
        )
        for username, role in (
            ("app", "owner"),
            ("readonly", "readonly"),
            (ADMIN_LOGIN, ADMIN_LOGIN),
        ):
            with pytest.raises(pymysql.Error, match="Access denied"):
                copy.connect(username, source.password(role))
        databases = {name for (name,) in copy.query("SHOW DATABASES", username=ADMIN_LOGIN)}
        assert databases == {database, "information_schema", "mysql", "performance_schema", "sys"}
        assert len(copy.query("SHOW GRANTS")) == 2


@pytest.mark.long
def test_a_routine_that_cannot_be_carried_over_fails_the_restore_by_name(machine, source):
    source.query(
        "CREATE PROCEDURE run(text text) BEGIN SET @q = text; PREPARE s FROM @q; EXECUTE s; END",
        "CREATE PROCEDURE report() CALL run('SELECT * FROM app.orders')",
    )
    backup = source.back_up()
    refusal = "Restore with the source's database name, app: the procedure `report` cannot"
    with pytest.raises(DriverError, match=refusal), machine.service("other", backup):
        pass


@pytest.mark.long
def test_a_backup_is_consistent_and_a_drill_fires_no_event(machine, source, monkeypatch):
    source.query(
        *(f"CREATE TABLE {table} (n int PRIMARY KEY)" for table in "ab"),
        "CREATE TABLE ticks (at datetime(6))",
        "CREATE EVENT tick ON SCHEDULE EVERY 1 SECOND DO INSERT INTO ticks VALUES (sysdate(6))",
    )
    with ThreadPoolExecutor() as pool, source.connect() as session:
        taking, number = None, 0
        while not (taking and taking.done()):
            session.begin()
            for table in "ab":
                session.query(f"INSERT INTO {table} VALUES ({number})")
            session.commit()
            if number % 50 == 0:
                session.query("ALTER TABLE a FORCE")
            taking, number = taking or pool.submit(source.back_up), number + 1
            time.sleep(0.005)
    [(ended,)] = source.query("DROP EVENT tick", "SELECT sysdate(6)")
    load, schedulers = machine.server.load_backup, []

    def watched(layout, backup):
        load(layout, backup)
        schedulers.append(Service(machine, layout).query("SELECT @@event_scheduler"))

    monkeypatch.setattr(machine.server, "load_backup", watched)
    with machine.service(backup=taking.result()) as copy:
        [(a, b)] = copy.query("SELECT count(*), (SELECT count(*) FROM b) FROM a")
        assert 0 < a == b < number
        assert schedulers == [(("OFF",),)]
        eventually(lambda: copy.query(f"SELECT at FROM ticks WHERE at > '{ended}'"))


@pytest.mark.parametrize("database", ["app", "shop"])
@pytest.mark.long
def test_a_logical_backup_of_an_earlier_release_restores(machine, source, database):
    programs, calls = stored_programs.BY_FAMILY[machine.family]
    source.query(*programs)
    folder = machine.plane.prepare_backup(source.layout.engine.id, f"draft-{database}")
    shutil.copytree(stored_programs.LOGICAL / f"{machine.family}-local", folder)
    backups.finalize(folder, backup := folder.with_name(f"logical-{database}"))
    with machine.service(database, backup) as copy:
        assert [copy.query(call) for call in calls] == [source.query(call) for call in calls]


@pytest.mark.parametrize("machine", ["mariadb"], indirect=True)
def test_without_its_backup_program_mariadb_runs_and_says_what_to_install(source, monkeypatch):
    find_program = mariadb.find_system_program
    monkeypatch.setattr(
        mariadb,
        "find_system_program",
        lambda name: None if name == "mariadb-backup" else find_program(name),
    )
    assert "mariadb-backup" not in source.server.system_programs
    assert source.server.prepare_command(source.layout, 1, [])
    with pytest.raises(DriverError, match="apt install mariadb-backup"):
        source.back_up()


@pytest.mark.long
def test_definitions_keep_the_session_that_they_were_made_in(machine, source):
    with source.connect(charset="latin1") as connection:
        connection.query("CREATE TABLE `größe` (n int)")
        connection.query(
            "CREATE FUNCTION `wört`() RETURNS text COMMENT 'ü'"
            " RETURN (SELECT repeat('é', 1 + count(*)) FROM app.`größe`)"
        )
        connection.query(
            "CREATE VIEW `sicht_é` AS SELECT 'é' AS `é`, count(*) AS n FROM app.`größe`"
        )
        connection.query(
            "CREATE TRIGGER `é` BEFORE INSERT ON `größe` FOR EACH ROW SET NEW.n = length('é')"
        )
    with source.connect(charset="sjis") as connection:
        connection.query(
            "CREATE FUNCTION wide() RETURNS text CHARSET utf8mb4 RETURN if('表' <> '' AND app.wide2(), '表', '')"
        )
        connection.query("CREATE FUNCTION wide2() RETURNS int RETURN 1")
    source.query(
        "SET time_zone = 'Europe/Berlin'",
        "CREATE EVENT once ON SCHEDULE AT '2036-07-01 12:00' COMMENT 'größe' DO DELETE FROM app.`größe`",
        "CREATE VIEW counted AS WITH RECURSIVE app (n) AS (SELECT 1 UNION SELECT app.n + 1 FROM app"
        " WHERE app.n < 3) SELECT app.n, j.v FROM app, JSON_TABLE('[7]', '$[*]' COLUMNS (v int PATH '$')) j",
    )
    queries = [
        "SELECT `wört`(), wide()",
        "INSERT INTO `größe` VALUES (0)",
        "SELECT *, (SELECT n FROM `größe`) FROM `sicht_é`",
        "SELECT * FROM counted ORDER BY n",
        "SELECT execute_at, time_zone, event_comment, created FROM information_schema.events",
        "SELECT routine_name, sql_mode, collation_connection, database_collation, routine_comment"
        " FROM information_schema.routines ORDER BY 1, routine_type",
    ]
    if machine.family == "mariadb":
        source.query(
            "SET sql_mode = 'ORACLE'",
            "CREATE PACKAGE tools AS FUNCTION one RETURN int; END",
            "CREATE PACKAGE BODY tools AS FUNCTION one RETURN int AS BEGIN RETURN app.wide2(); END; END",
            "CREATE FUNCTION packaged RETURN int AS BEGIN RETURN app.tools.one(); END",
        )
        queries.append("SELECT packaged()")
    backup = source.back_up()
    with machine.service("other", backup, sql_mode="ANSI", wait_timeout="1") as copy:
        assert [copy.query(query) for query in queries] == [
            source.query(query) for query in queries
        ]


@pytest.mark.long
def test_a_transaction_that_was_only_prepared_is_rolled_back_in_the_copy(machine, source):
    source.query("CREATE TABLE t (n int PRIMARY KEY)")
    source.query("XA START 'x'", "INSERT INTO t VALUES (1)", "XA END 'x'", "XA PREPARE 'x'")
    try:
        backup = source.back_up()
    finally:
        source.query("XA ROLLBACK 'x'")
    with machine.service("other", backup) as copy:
        assert copy.query("INSERT INTO t VALUES (1)", "SELECT n FROM t") == ((1,),)


def test_a_failed_clone_leaves_no_copy_of_the_memory_tables(machine, source):
    if machine.family != "mysql":
        pytest.skip("Only MySQL clones.")
    source.query("CREATE TABLE cached (n int) ENGINE = MEMORY")
    with machine.server._connect(source.layout) as cursor:
        find_copies = partial(cursor.execute, f"SHOW DATABASES LIKE '{MEMORY_COPY_DATABASE}'")
        with pytest.raises(pymysql.Error), memory_tables.copy_to_innodb(cursor, "app"):  # noqa: PT012
            assert find_copies() == 1
            cursor.execute("CLONE LOCAL DATA DIRECTORY 'a relative path'")
        assert find_copies() == 0
