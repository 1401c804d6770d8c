"""ClickHouse through its local driver: backups, confinement and the connection limit."""

import json
import socket
import subprocess
import threading
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from select import select
from unittest import mock

import psutil
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from chandlery.adapters.files import subprocess_user_options
from chandlery.adapters.ports import LOOPBACK
from chandlery.adapters.tools import find_system_program
from chandlery.controller.families.clickhouse.client import ClickHouseClient, quote
from chandlery.controller.families.clickhouse.local import config, proxy, sandbox
from chandlery.controller.families.registry import FAMILIES
from chandlery.controller.planes.interface import BackupSource, DriverError
from chandlery.controller.planes.local import backups
from tests.conformance.clients import ClickHouse
from tests.helpers.local_services import LocalService
from tests.helpers.waiting import eventually

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(
        not find_system_program("clickhouse-server"),
        reason="This system has no clickhouse-server. scripts/test installs it on Debian.",
    ),
]


def clickhouse(plane, database="app", **limits):
    return LocalService(plane, "clickhouse-development", {"database": database}, limits)


def https(service, role=0):
    login = service.login(role)
    return ClickHouseClient(
        int(login["httpsPort"]), login["ca.crt"], login["username"], login["password"]
    )


def run(service, *statements):
    owner = https(service)
    for statement in statements:
        owner.execute(
            statement, database=service.layout.database, allow_experimental_low_cardinality_type="1"
        )


def query_results(service, queries):
    with ClickHouse().session(service.login()) as execute:
        execute("SET max_threads = 1")
        return {query: execute(query) for query in queries}


_ENGINES = {
    "MergeTree": "MergeTree PARTITION BY k % 2 ORDER BY k",
    "Replacing": "ReplacingMergeTree ORDER BY k",
    "Summing": "SummingMergeTree(n) ORDER BY k",
    "Aggregating": "AggregatingMergeTree ORDER BY k",
    "Collapsing": "CollapsingMergeTree(sign) ORDER BY k",
    "Versioned": "VersionedCollapsingMergeTree(sign, n) ORDER BY k",
    "OldSyntax": "ReplacingMergeTree(day, k, 8192)",
    **{name: name for name in ("Log", "TinyLog", "StripeLog", "Memory")},
    "File": "File(Native)",
    "Join": "Join(ANY, LEFT, k)",
}
_TEXT = st.text(st.characters(codec="utf-8"), max_size=6) | st.sampled_from(["app.x", "\\'\n"])
_VALUES = {
    "String": _TEXT.map(lambda text: f"unhex('{text.encode().hex()}')"),
    "Float64": st.floats(allow_nan=False).map(repr),
    "UInt64": st.integers(0, 2**64 - 1).map(str),
    "Array(Int8)": st.lists(st.integers(-128, 127), max_size=3).map(str),
    "Nullable(Int32)": st.sampled_from(["NULL", "0", "-1"]),
    "Enum8('a' = 1, 'app.b' = 2)": st.sampled_from(["'a'", "'app.b'"]),
}


@st.composite
def _table(draw, kind):
    """Returns the statements that make a table, and the query that reads it."""
    name = quote(kind + draw(st.text("a .`'%é/\\", max_size=4)))
    type_ = "String" if kind == "Join" else draw(st.sampled_from(sorted(_VALUES)))
    columns = f"k UInt8, n UInt8, sign Int8, day Date, v {type_}"
    statements = [f"CREATE TABLE {name} ({columns}) ENGINE = {_ENGINES[kind]}"]
    if merging := "MergeTree" in _ENGINES[kind]:
        statements.append(f"SYSTEM STOP MERGES {name}")
    signs = dict.fromkeys((1, 2), -1)
    for key in draw(st.lists(st.sampled_from([1, 2]), min_size=3, max_size=6)):
        signs[key] *= -1
        row = f"{key}, {draw(st.integers(1, 2))}, {signs[key]}, 0, {draw(_VALUES[type_])}"
        statements.append(f"INSERT INTO {name} VALUES ({row})")
    if kind == "Join":
        keys = "SELECT toUInt8(number) AS k FROM numbers(3)"
        return statements, f"SELECT k, n, v FROM ({keys}) ANY LEFT JOIN {name} USING k"
    if kind == "MergeTree":
        return statements, f"SELECT * FROM {name} ORDER BY k, n, sign, toString(v)"
    # Without `sign > 0`, FINAL may show a cancelling row that a merge would keep or drop.
    final = "FINAL WHERE sign > 0 ORDER BY k, n" if merging else ""
    return statements, f"SELECT * FROM {name} {final}"


@settings(max_examples=2, phases=[Phase.generate])
@given(tables=st.tuples(*map(_table, _ENGINES)), database=st.sampled_from(["other", "app"]))
def test_a_restore_equals_its_source(plane, tables, database):
    with clickhouse(plane) as source, clickhouse(plane, database) as copy:
        run(source.ready(), *(statement for statements, _ in tables for statement in statements))
        queries = [query for _, query in tables]
        assert query_results(copy.restore(source.back_up()), queries) == query_results(
            source, queries
        )


_BUFFER = "1, 999, 999, 999, 999, 99999, 99999"
_EDGE_CASE_SETUP = (
    *(
        statement
        for n in range(30)
        for statement in (
            f"CREATE TABLE r{n} (k UInt8, v String) ENGINE = ReplacingMergeTree ORDER BY k",
            f"INSERT INTO r{n} VALUES (1, 'old')",
            f"INSERT INTO r{n} VALUES (1, 'new')",
        )
    ),
    "CREATE TABLE events (n UInt8, r UInt32 MATERIALIZED rand()) ENGINE = Memory",
    "CREATE TABLE copied (n UInt8) ENGINE = Log",
    "CREATE MATERIALIZED VIEW feeds TO copied AS SELECT n FROM events",
    "CREATE MATERIALIZED VIEW in_memory ENGINE = Memory AS SELECT n FROM app.events",
    """CREATE MATERIALIZED VIEW states ENGINE = AggregatingMergeTree ORDER BY tuple()
        AS SELECT uniqState(n) AS seen FROM app.events""",
    "INSERT INTO events VALUES (1), (2)",
    "CREATE TABLE no_rows (n LowCardinality(String)) ENGINE = Memory",
    "CREATE TABLE no_parts (n UInt8) ENGINE = MergeTree ORDER BY n",
    "CREATE TABLE no_log (n UInt8) ENGINE = Log",
    "CREATE TABLE no_members (n UInt8) ENGINE = Set",
    "CREATE TABLE members (n UInt8) ENGINE = Set",
    "INSERT INTO members VALUES (2)",
    "INSERT INTO members VALUES (3)",
    "CREATE TABLE names (n UInt8, name String) ENGINE = Join(ANY, LEFT, n)",
    "INSERT INTO names VALUES (1, 'one')",
    "CREATE TABLE text (n UInt8) ENGINE = File(CSV)",
    "INSERT INTO text VALUES (8)",
    "CREATE TABLE named (n UInt8) ENGINE = File(CSV, 'text/data.CSV')",
    "CREATE TABLE plain (n UInt8) ENGINE = Log",
    f"CREATE TABLE b_last AS plain ENGINE = Buffer(app, plain, {_BUFFER})",
    f"CREATE TABLE c_first AS plain ENGINE = Buffer(currentDatabase(), 'b_last', {_BUFFER})",
    f"CREATE TABLE leads_nowhere AS plain ENGINE = Buffer('', '', {_BUFFER})",
    "INSERT INTO c_first VALUES (4)",
    "INSERT INTO leads_nowhere VALUES (5)",
    "CREATE TABLE merged AS plain ENGINE = Merge(app, '^plain')",
    "CREATE VIEW in_set AS SELECT n, 'FROM app.x' AS s FROM app.events WHERE n IN app.members",
    "CREATE VIEW aliased AS SELECT app.n FROM app.events AS app",
    "CREATE VIEW qualified AS SELECT app.events.n FROM app.events",
    "CREATE VIEW joined AS SELECT n, name FROM app.events ANY LEFT JOIN app.names USING n",
    "CREATE VIEW by_function AS SELECT n FROM merge('app', '^plain')",
    "CREATE TABLE gone (n UInt8) ENGINE = Log",
    "CREATE VIEW orphan AS SELECT n FROM app.gone",
    "CREATE MATERIALIZED VIEW fed_by_gone ENGINE = Log AS SELECT n FROM app.gone",
    "CREATE MATERIALIZED VIEW feeds_gone TO gone AS SELECT n FROM app.no_log",
    f"CREATE TABLE buffers_gone AS gone ENGINE = Buffer(app, gone, {_BUFFER})",
    "INSERT INTO gone VALUES (6)",
    "DROP TABLE gone",
    "CREATE TABLE parked (n UInt8) ENGINE = MergeTree PARTITION BY n ORDER BY n",
    "INSERT INTO parked VALUES (1), (2)",
    "ALTER TABLE parked DETACH PARTITION 1",
    "CREATE TABLE mutated (n UInt8, s String) ENGINE = MergeTree ORDER BY n",
    "INSERT INTO mutated VALUES (1, ''), (2, '')",
    "SYSTEM STOP MERGES mutated",
    "ALTER TABLE mutated DELETE WHERE n IN (SELECT n FROM app.copied WHERE n = 2)",
    r"ALTER TABLE mutated UPDATE s = 'it\'s\n\\' WHERE 1",
    "INSERT INTO mutated VALUES (3, 'later')",
)
_QUERIES = (
    *(f"SELECT * FROM {name}" for name in ("copied", "in_memory", "named", "plain", "merged")),
    *(f"SELECT * FROM {name}" for name in ("in_set", "aliased", "qualified", "joined", "parked")),
    *(f"SELECT * FROM {name}" for name in ("by_function", "fed_by_gone", "leads_nowhere")),
    *(f"SELECT count() FROM {name}" for name in ("c_first", "no_rows", "no_parts", "no_log")),
    "SELECT n, r, n IN no_members FROM events",
    "SELECT uniqMerge(seen) FROM states",
    "SHOW TABLES",
)


@pytest.mark.long
def test_every_kind_of_table_restores_under_another_database_name(plane):
    with clickhouse(plane) as source, clickhouse(plane, "other") as copy:
        run(source.ready(), *_EDGE_CASE_SETUP)
        source.drill(backup := source.back_up())
        copy.restore(backup)
        assert query_results(copy, _QUERIES) == query_results(source, _QUERIES)
        buffered = query_results(copy, ["SELECT * FROM plain", "SELECT * FROM leads_nowhere"])
        assert list(buffered.values()) == [[(4,)], [(5,)]]
        final = query_results(copy, [f"SELECT v FROM r{n} FINAL" for n in range(30)])
        assert list(final.values()) == [[("new",)]] * 30

        mutated = "SELECT * FROM mutated ORDER BY n"
        assert query_results(source, [mutated])[mutated] == [(1, ""), (2, ""), (3, "later")]
        eventually(
            lambda: query_results(copy, [mutated])[mutated] == [(1, "it's\n\\"), (3, "later")]
        )

        later = (
            "INSERT INTO events VALUES (9)",
            "INSERT INTO members VALUES (9)",
            "INSERT INTO c_first VALUES (9)",
            "ALTER TABLE parked ATTACH PARTITION 1",
            "OPTIMIZE TABLE parked FINAL",
            "CREATE TABLE gone (n UInt8) ENGINE = Log",
            "INSERT INTO gone VALUES (9)",
        )
        run(source, *later)
        run(copy, *later)
        queries = ["SELECT * FROM orphan", *_QUERIES[:-3], *_QUERIES[-2:]]
        assert query_results(copy, queries) == query_results(source, queries)
        assert not list(source.layout.data_folder().glob("shadow/*"))


@pytest.mark.long
def test_a_backup_during_inserts_and_schema_changes_has_no_partial_insert(plane):
    engines = {"parts": "MergeTree ORDER BY n", "log": "Log", "stripes": "StripeLog"}
    stop = threading.Event()

    def write():
        with ClickHouse().session(source.login()) as execute:
            while not stop.wait(0.02):
                for table in engines:
                    execute(
                        f"INSERT INTO {table} SELECT number, toString(number) FROM numbers(1000)"
                    )
                execute("CREATE TABLE passing ENGINE = Log AS SELECT 1")
                execute("DROP TABLE passing")

    with clickhouse(plane) as source, clickhouse(plane) as copy:
        source.ready()
        for name, engine in engines.items():
            run(source, f"CREATE TABLE {name} (n UInt64, s String) ENGINE = {engine}")
        (writer := threading.Thread(target=write)).start()
        try:
            backup = source.back_up()
        finally:
            stop.set()
            writer.join()
        queries = [
            f"SELECT count() > 0, count() % 1000, min(s = toString(n)) FROM {table}"
            for table in engines
        ]
        assert list(query_results(copy.restore(backup), queries).values()) == [[(1, 0, 1)]] * 3


def test_a_backup_of_the_first_release_restores(plane):
    table = {"name": "t", "view": False, "file": "0.native", "columns": "`n`"}
    tables = [
        {
            "name": "v",
            "view": False,
            "statement": "CREATE VIEW app.v ( n UInt8) AS SELECT n FROM app.t ",
        },
        table | {"statement": "CREATE TABLE app.t ( n UInt8) ENGINE = MergeTree ORDER BY n"},
    ]
    with clickhouse(plane, "other") as copy:
        (folder := plane.prepare_backup(copy.engine.id, "old.partial")).mkdir()
        (folder / "schema.json").write_text(json.dumps({"database": "app", "tables": tables}))
        (folder / "0.native").write_bytes(b"\x01\x02\x01n\x05UInt8\x07\x08")
        backups.finalize(folder, folder.with_name("old"))
        copy.restore(BackupSource(copy.engine.id, "old", ""))
        assert https(copy).fetch_rows("SELECT n FROM other.v") == [[7], [8]]


@contextmanager
def listener():
    with socket.create_server((LOOPBACK, 0)) as listening:
        yield listening, f"{LOOPBACK}:{listening.getsockname()[1]}"


def is_reached(listening):
    return bool(select([listening], [], [], 0)[0])


def test_the_engine_opens_no_connection(plane):
    with clickhouse(plane) as service, listener() as (listening, address):
        service.ready()
        run(
            service,
            f"CREATE TABLE by_url (n UInt8) ENGINE = URL('http://{address}/', CSV)",
            f"CREATE TABLE by_mysql (n UInt8) ENGINE = MySQL('{address}', 'a', 'b', 'c', 'd')",
            f"CREATE TABLE by_kafka (n UInt8) ENGINE = Kafka('{address}', 'a', 'b', 'CSV')",
        )
        for source in (
            f"url('http://{address}/', CSV, 'n UInt8')",
            f"remote('{address}', system.one)",
            f"mysql('{address}', 'a', 'b', 'c', 'd')",
            "by_url",
            "by_mysql",
        ):
            with pytest.raises(DriverError, match=r"Permission denied|Can't connect|tcp_port"):
                run(service, f"SELECT * FROM {source}")
        run(service, "SELECT * FROM by_kafka")
        service.drill(service.back_up())
        assert not is_reached(listening)


_CONNECT_SCRIPT = """
import socket, sys
tcp, udp, unix = int(sys.argv[1]), int(sys.argv[2]), sys.argv[3]
for attempt in (
    lambda: socket.socket().connect(("127.0.0.1", tcp)),
    lambda: socket.socket().sendto(b"x", socket.MSG_FASTOPEN, ("127.0.0.1", tcp)),
    lambda: socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", ("127.0.0.1", udp)),
    lambda: socket.socket(socket.AF_UNIX).connect(unix),
):
    try:
        attempt()
        print("sent")
    except PermissionError:
        print("refused")
"""


def test_the_filter_stops_udp_and_unix_sockets_too_and_needs_no_root(plane, folder):
    with (
        clickhouse(plane) as service,
        listener() as (tcp, _),
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.create_server(str(folder / "socket"), family=socket.AF_UNIX),
    ):
        udp.bind((LOOPBACK, 0))
        (folder / "socket").chmod(0o777)
        ports = (str(sock.getsockname()[1]) for sock in (tcp, udp))
        tries = [sandbox.TOOLS.program("python"), "-c", _CONNECT_SCRIPT, *ports, folder / "socket"]

        def outcomes(command):
            return subprocess.check_output(
                command, text=True, **subprocess_user_options(service.layout.account)
            ).split()

        assert outcomes(tries) == ["sent"] * 4
        assert outcomes(sandbox.wrap_command(service.layout, tries)) == ["refused"] * 4


def test_it_is_not_offered_where_it_cannot_be_confined(plane, monkeypatch, tmp_path):
    assert plane.drivers["clickhouse"].missing_dependency is None
    monkeypatch.setattr(sandbox, "_SECCOMP_ACTIONS_FILE", tmp_path / "absent")
    assert "no seccomp filters" in plane.drivers["clickhouse"].missing_dependency


@pytest.mark.parametrize("kept", [False, True])
def test_a_service_of_the_first_release_is_confined_and_keeps_its_ports(plane, kept):
    with clickhouse(plane) as service, listener() as (listening, address):
        layout, ports = service.layout, proxy.tenant_ports(service.layout)
        with (
            mock.patch.multiple(
                config, SERVER_NATIVE_PORT_NAME="member-1", SERVER_HTTPS_PORT_NAME="https"
            ),
            mock.patch.object(sandbox, "wrap_command", lambda _, command: command),
            mock.patch.object(FAMILIES["clickhouse"].server, "sidecar_programs", return_value=[]),
        ):
            run(service.ready(), "CREATE TABLE kept ENGINE = Log AS SELECT 7")
        layout.write_config("config.xml", layout.read_config("server.xml"))
        if kept:
            configuration = service.driver.inspect(service.engine).configuration
            engine = replace(service.engine, configuration=configuration)
            eventually(lambda: service.driver.renew_privileges(engine))
        else:
            assert [entry.port for entry in service.ready().seen.endpoints[0].addresses] == ports
        assert https(service).fetch_rows("SELECT * FROM app.kept") == [[7]]
        with pytest.raises(DriverError, match="Permission denied"):
            run(service, f"SELECT * FROM url('http://{address}/', CSV, 'n UInt8')")
        assert not is_reached(listening)


@pytest.mark.parametrize("key", ["port", pytest.param("httpsPort", marks=pytest.mark.long)])
def test_management_works_at_the_connection_limit(plane, key):
    with clickhouse(plane) as service:
        assert not service.ready().seen.at_connection_limit
        assert "Error" not in service.driver.read_log(service.engine, "clickhouse-1")
        trust, port = service.layout.ssl_context(), int(service.login()[key])
        with ExitStack() as stack:
            with suppress(OSError):
                for count in range(2 * config.MAX_CONNECTIONS):  # noqa: B007
                    plain = stack.enter_context(socket.create_connection((LOOPBACK, port)))
                    stack.enter_context(trust.wrap_socket(plain, server_hostname="localhost"))
            assert count == config.MAX_CONNECTIONS
            assert service.ready().seen.at_connection_limit
            service.rotate()
            service.back_up()
        eventually(lambda: not service.ready().seen.at_connection_limit)


@pytest.mark.long
def test_a_login_at_its_query_limit_is_rotated_and_then_blocked(plane):
    def endless():
        with suppress(DriverError):
            replace(https(service), timeout=None).execute(
                "SELECT count() FROM system.numbers WHERE sleep(0.1)", max_block_size="1"
            )

    with (
        clickhouse(plane, max_concurrent_queries_for_user="1") as service,
        clickhouse(plane) as copy,
    ):
        run(service.ready(), "CREATE TABLE kept ENGINE = Memory AS SELECT 7")
        (query := threading.Thread(target=endless, daemon=True)).start()
        eventually(lambda: service.ready().seen.at_connection_limit)
        service.rotate()
        service.driver.logins.block_tenants(service.engine)
        eventually(lambda: not query.is_alive())
        assert https(copy.restore(service.back_up())).fetch_rows("SELECT * FROM app.kept") == [[7]]


def test_system_statements_reach_no_further_than_the_owners_own_server(plane):
    with clickhouse(plane) as service:
        run(service.ready(), "CREATE TABLE kept ENGINE = MergeTree ORDER BY n AS SELECT 7 AS n")
        server, nginx = psutil.Process(service.pid("member-1")), service.pid("proxy")
        with pytest.raises(DriverError, match="readonly"):
            https(service, role=1).execute("SYSTEM KILL")
        with suppress(DriverError):
            run(service, "SYSTEM KILL")
        eventually(lambda: not server.is_running())
        assert https(service.ready()).fetch_rows("SELECT n FROM app.kept") == [[7]]
        assert service.pid("proxy") == nginx
