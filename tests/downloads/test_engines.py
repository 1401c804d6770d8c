"""Each family's dump loads into a fresh engine with the engine's own client, with the same rows."""

import os
import subprocess
import zipfile
from contextlib import closing, contextmanager

import psutil
import pymysql
import pytest
import redis

from chandlery.adapters.tools import VALKEY, find_system_program
from chandlery.controller import passwords
from chandlery.controller.families.clickhouse.client import ClickHouseClient, quote
from chandlery.controller.families.postgresql.local.releases import DEFAULT_TOOLS
from chandlery.controller.families.registry import FAMILIES
from chandlery.controller.planes.interface import DriverError
from tests.helpers.local_services import LocalService, running_plane
from tests.helpers.mysql_server import MysqlServer
from tests.helpers.waiting import eventually
from tests.postgresql import engines

pytestmark = [pytest.mark.slow, pytest.mark.long]


def needs(program):
    reason = f"This system has no {program}. scripts/test installs it on Debian."
    return pytest.mark.skipif(not find_system_program(program), reason=reason)


@pytest.fixture(scope="module")
def plane():
    with running_plane() as running:
        yield running


def save_dump(service, folder):
    """Saves the dump, and checks that neither it nor any command line has one of our passwords."""
    dumps, secrets = service.driver.dumps, passwords.list_passwords(service.engine.secrets)
    file, command_lines = folder / f"data.{dumps.dump_format.extension}", set()
    with file.open("wb") as stream:
        for chunk in dumps.stream_dump(service.engine):
            stream.write(chunk)
            command_lines.update(list_command_lines())
    text = file.read_bytes().decode("latin-1") + " ".join(command_lines)
    assert not [secret for secret in secrets if secret in text]
    return file


def list_command_lines():
    mine = (process.as_dict(["cmdline"]) for process in psutil.Process().children())
    return [" ".join(process["cmdline"] or ()) for process in mine]


@contextmanager
def half_read_dump(service):
    """Yields a dump that has sent a megabyte. Afterwards, none of its processes may be left."""
    before = psutil.Process().children()
    with closing(service.driver.dumps.stream_dump(service.engine)) as chunks:
        received = 0
        while received < 2**20:
            received += len(next(chunks))
        yield chunks
    assert psutil.Process().children() == before


def run(*command, **options):
    result = subprocess.run(command, capture_output=True, check=False, **options)
    assert result.returncode == 0, result.stderr.decode(errors="replace")
    return result


_POSTGRESQL_DATA = """
CREATE EXTENSION vector;
CREATE SCHEMA "odd ""schema";
CREATE TABLE "odd ""schema".t (id serial PRIMARY KEY, note text, raw bytea, f float8, v vector(2));
INSERT INTO "odd ""schema".t (note, raw, f, v)
    VALUES (E'🙂 \\\\. ''x''\\n', '\\x00ff', 0.1 + 0.2::float8, '[1,2]'), (NULL, '', 'NaN', NULL);
CREATE VIEW notes AS SELECT note FROM "odd ""schema".t;
CREATE FUNCTION twice(int) RETURNS int LANGUAGE sql RETURN $1 * 2;
SELECT lo_from_bytea(4242, 'large');
"""
_POSTGRESQL_QUERIES = (
    'SELECT t::text FROM "odd ""schema".t ORDER BY id',
    "SELECT * FROM notes ORDER BY 1",
    """SELECT twice(2), lo_get(4242), nextval('"odd ""schema".t_id_seq')""",
)


def test_postgresql(tmp_path):
    with engines.machine() as machine:
        source, target = engines.Service(machine), engines.Service(machine, database="elsewhere")
        source.converge()
        target.converge()
        source.sql(_POSTGRESQL_DATA)
        file = save_dump(source, tmp_path)
        with target.connect() as connection:
            login, password = connection.info.dsn, connection.info.password
        restore = (DEFAULT_TOOLS.program("pg_restore"), "--no-owner", "--no-privileges")
        run(*restore, f"--dbname={login}", file, env={"PGPASSWORD": password})
        for query in _POSTGRESQL_QUERIES:
            assert target.sql(query) == source.sql(query) != []

        source.sql("CREATE TABLE big AS SELECT gen_random_uuid() FROM generate_series(1, 600000)")
        sessions = "FROM pg_stat_activity WHERE application_name = 'pg_dump'"
        with half_read_dump(source):
            assert source.as_superuser(f"SELECT usename {sessions}") == [("app",)]
        eventually(lambda: not source.as_superuser(f"SELECT pid {sessions}"))
        with half_read_dump(source) as rest:
            source.as_superuser(f"SELECT pg_terminate_backend(pid) {sessions}")
            with pytest.raises(DriverError, match="big"):
                list(rest)

        # Rows that the owner cannot see are neither shown to them nor silently left out.
        source.sql("ALTER TABLE big ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY")
        with pytest.raises(DriverError, match="row-level security"):
            save_dump(source, tmp_path)


_MYSQL_DATA = (
    "CREATE TABLE `odd ``t` (id serial, note text, raw blob, f double, twice int AS (id2 * 2),"
    " id2 int)",
    "CREATE TABLE log (id int)",
    "CREATE TRIGGER logged AFTER INSERT ON `odd ``t` FOR EACH ROW INSERT INTO log VALUES (NEW.id)",
    "INSERT INTO `odd ``t` (note, raw, f, id2) VALUES (NULL, '', 1e300, 1),"
    " ('🙂 ''x''\\nCREATE DEFINER=`app`@`%` ', x'00ff27', 0.1e0 + 0.2e0, 2)",
    "CREATE VIEW notes AS SELECT note FROM `odd ``t`",
    "CREATE FUNCTION twice(n int) RETURNS int DETERMINISTIC RETURN n * 2",
    "CREATE PROCEDURE count_log() BEGIN SELECT count(*) FROM log; END",
    "CREATE EVENT nightly ON SCHEDULE EVERY 1 DAY STARTS '2037-01-01' DO DELETE FROM log",
)
_MYSQL_QUERIES = (
    "SELECT * FROM `odd ``t` ORDER BY id",
    "INSERT INTO `odd ``t` (id) VALUES (9)",
    "SELECT * FROM log ORDER BY id",
    "SELECT *, twice(2) FROM notes ORDER BY 1",
    "CALL count_log()",
    "SELECT event_name, event_definition FROM information_schema.events",
)


def fetch_all(connection, statements):
    with connection.cursor() as cursor:
        return [(cursor.execute(statement), cursor.fetchall()) for statement in statements]


@pytest.mark.parametrize("family", ["mysql", pytest.param("mariadb", marks=needs("mariadbd"))])
def test_mysql_and_mariadb(plane, family, folder):
    with (
        LocalService(plane, f"{family}-development", {"database": "my_app"}) as source,
        MysqlServer(folder, family),
    ):
        login = source.ready().login()
        owner = pymysql.connect(
            **{key: login[key] for key in ("host", "password", "database")},
            port=int(login["port"]),
            user=login["username"],
            ssl=source.layout.ssl_context(),
            autocommit=True,
        )
        fetch_all(owner, _MYSQL_DATA)
        file = save_dump(source, folder)
        client = FAMILIES[family].server.program_path("mysql")
        with file.open("rb") as script:
            run(client, "--no-defaults", f"--socket={folder}/s", "-uroot", "saas", stdin=script)
        with pymysql.connect(unix_socket=f"{folder}/s", user="root", database="saas") as copy:
            assert fetch_all(copy, _MYSQL_QUERIES) == fetch_all(owner, _MYSQL_QUERIES)

        fill = ["INSERT INTO big SELECT * FROM big"] * 9
        fetch_all(owner, ["CREATE TABLE big AS SELECT repeat('x', 100000) AS text", *fill])
        sessions = (
            "SELECT id FROM information_schema.processlist"
            " WHERE user = 'app' AND id <> connection_id()"
        )
        with half_read_dump(source) as rest:
            [(_, [(session,)])] = fetch_all(owner, [sessions])
            fetch_all(owner, [f"KILL {session}"])
            with pytest.raises(DriverError, match="big"):
                list(rest)
        with half_read_dump(source):
            pass
        eventually(lambda: fetch_all(owner, [sessions]) == [(0, ())])
        owner.close()


@pytest.mark.parametrize(("members", "diskless"), [(1, "yes"), (1, "no"), (3, "yes")])
def test_valkey(plane, members, diskless, folder):
    plan = "valkey-development" if members == 1 else "valkey-production"
    parameters = {"appendonly": "yes", "databases": 16}
    with LocalService(plane, plan, parameters, instances=members) as source:
        login = source.ready().login()
        with FAMILIES["valkey"].server._connect(source.layout) as admin:
            admin.config_set("repl-diskless-sync", diskless)
        with redis.Redis.from_url(login["uri"], ssl_ca_data=login["ca.crt"], db=3) as client:
            client.set(b"\x00\xff", os.urandom(3 * 2**20))
            client.zadd("ranks", {"🙂": 0.1 + 0.2})
            client.xadd("stream", {"a": "b"})
            client.hset("session", mapping={"kept": 1, "expiring": 2})
            # Only the newest format holds this.
            client.execute_command("HEXPIREAT", "session", 4_000_000_000, "FIELDS", 1, "expiring")
            expected = read_keys(client)
        file = save_dump(source, folder)
        assert not source.observe().pending_message
    server = [VALKEY.program("valkey-server"), "--dbfilename", file.name]
    with subprocess.Popen([*server, "--port", "0", "--unixsocket", "s"], cwd=folder) as fresh:
        try:
            with redis.Redis(unix_socket_path=str(folder / "s"), db=3) as copy:
                eventually((folder / "s").exists)
                assert read_keys(copy) == expected
        finally:
            fresh.kill()


def read_keys(client):
    return (
        sorted(client.keys()),
        client.get(b"\x00\xff"),
        client.zrange("ranks", 0, -1, withscores=True),
        client.xrange("stream"),
        client.hgetall("session"),
        client.execute_command("HEXPIRETIME", "session", "FIELDS", 1, "expiring"),
    )


_ODD_NAME = quote("odd $(x) `'é/\\")
_CLICKHOUSE_DATA = (
    f"CREATE TABLE {_ODD_NAME} (k UInt8, s String DEFAULT '\\xff', f Float64, `a $b` Array(Int8),"
    " m UInt32 MATERIALIZED rand(), n ALIAS k + 1) ENGINE = MergeTree ORDER BY k",
    "CREATE MATERIALIZED VIEW b_sums ENGINE = AggregatingMergeTree ORDER BY k"
    f" AS SELECT k, sumState(f) AS total FROM {_ODD_NAME} GROUP BY k",
    "CREATE TABLE copies (k UInt8) ENGINE = Log",
    f"CREATE MATERIALIZED VIEW a_copier TO copies AS SELECT k FROM {_ODD_NAME}",
    "CREATE VIEW a_totals AS SELECT k, sumMerge(total) AS total FROM b_sums GROUP BY k",
    f"INSERT INTO {_ODD_NAME} (k, f) SELECT number, number / 7 FROM numbers(50)",
    "CREATE TABLE latest (k UInt8, v UInt8) ENGINE = ReplacingMergeTree ORDER BY k",
    "SYSTEM STOP MERGES latest",
    *(f"INSERT INTO latest VALUES (1, {n}), (2, {n}), (2, {n + 10})" for n in (3, 1, 4, 2)),
    "CREATE TABLE empty (k LowCardinality(String)) ENGINE = Memory",
    "CREATE TABLE names (k UInt8, name String) ENGINE = Join(ANY, LEFT, k)",
    "INSERT INTO names VALUES (1, 'one')",
    "CREATE TABLE everything AS copies ENGINE = Merge(app, '^copies$')",
    "CREATE TABLE allowed (k UInt8) ENGINE = Set",
)
_CLICKHOUSE_QUERIES = (
    f"SELECT k, hex(s), f, `a $b`, m, n FROM app.{_ODD_NAME} ORDER BY k",
    "SELECT * FROM app.a_totals ORDER BY k",
    "SELECT * FROM app.everything ORDER BY k",
    "SELECT * FROM app.latest FINAL ORDER BY k",
    "SELECT * FROM app.names",
    "SELECT name, hex(create_table_query) FROM system.tables WHERE database = 'app' ORDER BY name",
)


def clickhouse_owner(service):
    login = service.ready().login()
    return ClickHouseClient(
        int(login["httpsPort"]), login["ca.crt"], login["username"], login["password"]
    )


@needs("clickhouse-server")
def test_clickhouse(plane, tmp_path):
    plan, parameters = "clickhouse-development", {"database": "app"}
    with (
        LocalService(plane, plan, parameters, {"max_result_rows": "1000"}) as source,
        LocalService(plane, plan, parameters) as target,
    ):
        owner, copy = clickhouse_owner(source), clickhouse_owner(target)
        for statement in _CLICKHOUSE_DATA:
            owner.execute(statement, database="app", allow_experimental_low_cardinality_type="1")
        with zipfile.ZipFile(save_dump(source, tmp_path)) as archive:
            archive.extractall(tmp_path / "the dump")
        login, config = target.login(), tmp_path / "client.xml"
        (tmp_path / "ca.crt").write_text(login["ca.crt"])
        config.write_text(
            f"<config><password>{login['password']}</password><openSSL><client>"
            f"<caConfig>{tmp_path}/ca.crt</caConfig></client></openSSL></config>"
        )
        where = (f"--config-file={config}", "--secure", f"--port={login['port']}", "--user=app")
        loaded = run("sh", tmp_path / "the dump/load.sh", *where)
        assert b"`allowed` is empty" in loaded.stderr
        for query in _CLICKHOUSE_QUERIES:
            assert copy.fetch_rows(query) == owner.fetch_rows(query) != []

        owner.execute(
            "CREATE TABLE app.big ENGINE = Log AS SELECT rand64() AS n FROM numbers(6000000)",
            max_result_rows="0",
        )
        reading = "FROM system.processes WHERE query LIKE 'SELECT `n` %'"
        with half_read_dump(source):
            assert owner.fetch_rows(f"SELECT user {reading}") == [["app"]]
        eventually(lambda: not owner.fetch_rows(f"SELECT user {reading}"))
        with half_read_dump(source) as rest:
            plane.supervisor.signal(source.layout.program_name("member-1"), "KILL")
            with pytest.raises(DriverError, match="The table big cannot be read"):
                list(rest)
