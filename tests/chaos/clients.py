"""Writes to one service all the time, and remembers what was acknowledged."""

import threading
import time
from contextlib import closing, suppress
from functools import partial
from itertools import count

import psycopg

from adapters.kube.errors import KubeError
from tests.chaos.checks import Write

_ROW_PAUSE, _PROBE_PAUSE, _RETRY_PAUSE = 0.1, 0.25, 0.1
_MOST_MEMBERS = 5
_TERM = "RETURNING inet_server_port(), pg_postmaster_start_time()::text"


class Client:
    """Numbered rows go through the service's port, as a tenant's would. Probes go straight to each
    member's own port, where a second primary would take them."""

    def __init__(self, read_login, engine_folder, ca_file):
        self._read_login, self._folder, self._ca = read_login, engine_folder, ca_file
        self._login = read_login()
        self._ca.write_text(self._login["ca.crt"])
        self._stop, self._numbers = threading.Event(), count(1)
        self.rows, self.probes = [], []

    def start(self):
        self.sql("CREATE TABLE IF NOT EXISTS rows (number bigint PRIMARY KEY)")
        self.sql("CREATE TABLE IF NOT EXISTS probes ()")
        probes = (partial(self._probe, each) for each in range(1, _MOST_MEMBERS + 1))
        for work in (self._write_rows, *probes):
            threading.Thread(target=self._keep_at, args=[work], daemon=True).start()
        return self

    def stop(self):
        self._stop.set()

    def sql(self, statement):
        with self._connect() as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def stored(self):
        return {number for (number,) in self.sql("TABLE rows")}

    def wrote_since(self, moment):
        return bool(self.rows) and self.rows[-1].began > moment

    def _connect(self, **otherwise):
        try:
            return closing(
                psycopg.connect(
                    self._login["uri"],
                    sslrootcert=str(self._ca),
                    gssencmode="disable",
                    connect_timeout=10,
                    autocommit=True,
                    **otherwise,
                )
            )
        except psycopg.OperationalError as error:
            if "password authentication failed" in str(error):
                with suppress(KubeError):
                    self._login = self._read_login() or self._login
            raise

    def _keep_at(self, work):
        while not self._stop.wait(_RETRY_PAUSE):
            with suppress(psycopg.Error):
                work()

    def _write_rows(self):
        with self._connect() as connection:
            while not self._stop.wait(_ROW_PAUSE):
                number = next(self._numbers)
                self.rows.append(_write(connection, f"rows VALUES ({number})", number))

    def _probe(self, ordinal):
        try:
            told = (self._folder / f"member-{ordinal}/data/postmaster.pid").read_text()
            port = told.splitlines()[3]
        except (OSError, IndexError):
            self._stop.wait(_PROBE_PAUSE)
            return
        with self._connect(port=port) as connection:
            while not self._stop.wait(_PROBE_PAUSE):
                if connection.execute("SELECT WHERE NOT pg_is_in_recovery()").rowcount:
                    self.probes.append(_write(connection, "probes DEFAULT VALUES"))


def _write(connection, what, number=0):
    began = time.monotonic()
    [term] = connection.execute(f"INSERT INTO {what} {_TERM}").fetchall()
    return Write(number, term, began, time.monotonic())
