"""Clients that write to a service continuously and record what was acknowledged."""

import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import count

import psycopg

from chandlery.adapters.kube.errors import KubeError
from tests.chaos.checks import Write
from tests.chaos.waiting import InvariantError
from tests.conformance import clients as engines

_ROW_PAUSE, _PROBE_PAUSE, _RETRY_PAUSE = 0.1, 0.25, 0.1
_MAX_MEMBERS = 5
_TERM = "RETURNING inet_server_port(), pg_postmaster_start_time()::text"


class Client:
    """Writes numbered rows through the service's port, as a tenant would."""

    engine = None
    tables = ()

    def __init__(self, read_login, engine_folder):
        self._read_login, self._folder = read_login, engine_folder
        self._login = read_login()
        self._stop, self._numbers = threading.Event(), count(1)
        self.rows, self.probes, self.row_pause = [], [], _ROW_PAUSE

    def start(self):
        for statement in self.tables:
            self.sql(statement)
        for work in self._threads():
            threading.Thread(target=self._retry_forever, args=[work], daemon=True).start()
        return self

    def stop(self):
        self._stop.set()

    def sql(self, statement):
        self._read_secret()
        with self.session() as run:
            return run(statement) or []

    def stored_rows(self):
        return {number for (number,) in self.sql("SELECT number FROM numbered")}

    def wrote_since(self, since):
        return bool(self.rows) and self.rows[-1].began > since

    @contextmanager
    def session(self):
        """Opens a session. An engine error rereads the Secret and raises `InvariantError`."""
        try:
            with self.engine.session(self._login) as run:
                yield run
        except self.engine.errors as error:
            self._read_secret()
            raise InvariantError(str(error)) from error

    @contextmanager
    def using_every_connection(self):
        """Opens connections until the engine refuses one, and yields how many it got."""
        with ExitStack() as sessions:
            opened = 0
            with suppress(*self._errors()):
                while True:
                    sessions.enter_context(self.engine.session(self._login))(self.engine.ping)
                    opened += 1
            yield opened

    def _read_secret(self):
        with suppress(KubeError):
            self._login = self._read_login() or self._login

    def _errors(self):
        errors = self.engine.errors
        return errors if isinstance(errors, tuple) else (errors,)

    def _threads(self):
        return [self._write_rows]

    def _retry_forever(self, work):
        while not self._stop.wait(_RETRY_PAUSE):
            with suppress(InvariantError, *self._errors()):
                work()

    def _write_rows(self):
        with self.session() as run:
            while not self._stop.wait(self.row_pause):
                number, began = next(self._numbers), time.monotonic()
                term = self._insert(run, number)
                self.rows.append(Write(number, term, began, time.monotonic()))

    def _insert(self, run, number):
        """Writes one row, and returns its term. A lone server's rows are all of one term."""
        run(f"INSERT INTO numbered SELECT {number}")
        return int(self._login["port"]), ""


class PostgreSqlClient(Client):
    """Also probes each member's own port, where a second primary would take writes."""

    engine = engines.PostgreSql()
    tables = (
        "CREATE TABLE IF NOT EXISTS numbered (number bigint PRIMARY KEY)",
        "CREATE TABLE IF NOT EXISTS probes ()",
    )

    def _threads(self):
        probes = (partial(self._probe, ordinal) for ordinal in range(1, _MAX_MEMBERS + 1))
        return [self._write_rows, *probes]

    def _insert(self, run, number):
        return run(f"INSERT INTO numbered VALUES ({number}) {_TERM}")[0]

    def _probe(self, ordinal):
        try:
            pid_file = (self._folder / f"member-{ordinal}/data/postmaster.pid").read_text()
            port = pid_file.splitlines()[3]
        except (OSError, IndexError):
            self._stop.wait(_PROBE_PAUSE)
            return
        with self.session(f"&port={port}") as run:
            while not self._stop.wait(_PROBE_PAUSE):
                if run("SELECT WHERE NOT pg_is_in_recovery()"):
                    began = time.monotonic()
                    [term] = run(f"INSERT INTO probes DEFAULT VALUES {_TERM}")
                    self.probes.append(Write(0, term, began, time.monotonic()))

    @contextmanager
    def session(self, options=""):
        uri = f"{self._login['uri']}&gssencmode=disable&connect_timeout=10{options}"
        try:
            with self.engine.session(self._login | {"uri": uri}) as run:
                yield run
        except psycopg.OperationalError as error:
            # Six threads that read the Secret after every error would load the API server.
            if "password authentication failed" in str(error):
                self._read_secret()
            raise


class MySqlClient(Client):
    engine = engines.MySql()
    tables = ("CREATE TABLE IF NOT EXISTS numbered (number bigint PRIMARY KEY)",)


class ClickHouseClient(Client):
    engine = engines.ClickHouse()
    tables = (
        "CREATE TABLE IF NOT EXISTS numbered (number UInt64) ENGINE = MergeTree ORDER BY number",
    )

    def stored_rows(self):
        """Reads them as one row, since a scenario sets `max_result_rows`."""
        return set(self.sql("SELECT groupArray(number) FROM numbered")[0][0])


class ValkeyClient(Client):
    engine = engines.Valkey()

    def stored_rows(self):
        return set(map(int, self.sql("SMEMBERS numbered")))

    def _insert(self, run, number):
        """Uses the replication ID as the term: it changes when a member starts or is promoted."""
        script = (
            "redis.call('sadd',KEYS[1],ARGV[1])return(redis.call('info','server','replication'))"
        )
        lines = run(f"EVAL {script} 1 numbered {number}").splitlines()
        info = dict(line.split(":", 1) for line in lines if ":" in line)
        return int(info["tcp_port"]), info["master_replid"]
