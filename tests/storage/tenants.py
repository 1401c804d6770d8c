"""For each family, a tenant who writes as fast as it can and gets around what it can."""

import os
import threading
from base64 import b64encode
from contextlib import contextmanager, suppress

import psycopg

from chandlery.contract.quantities import MIB
from tests.conformance import clients

WRITABLE = "SET default_transaction_read_only = off"


@contextmanager
def running(open_session, work, repeat=False):
    """Does some work again and again on a thread, in a new session each time or after an error."""
    stop = threading.Event()

    def loop():
        while not stop.wait(0.02):
            with suppress(Exception), open_session() as session:
                work(session)
                while repeat and not stop.is_set():
                    work(session)

    thread = threading.Thread(target=loop, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(60)


def rewrite_in_place(run):
    """Writes PostgreSQL's WAL, which does not compress, while the table keeps its size."""
    run(WRITABLE)
    run("TRUNCATE ballast")
    filler = "(SELECT string_agg(md5(random()::text), '') FROM generate_series(n, n + 30))"
    run(f"INSERT INTO ballast SELECT n, {filler} FROM generate_series(1, 2000) n")
    for _ in range(3):
        run("UPDATE ballast SET filler = reverse(filler)")


class Tenant:
    """`words` is a small table that stays. `ballast` is what fills the service."""

    members = 1
    parameters = {"database": "app"}  # noqa: RUF012
    booked_mib = 96
    # What a session runs first to get around a block, if the engine lets it try.
    evasions = ()
    can_evade = False

    def add_ballast(self, run):
        run(self.insert)

    def prepare(self, login):
        self.client.prepare(login)
        self.client.write(login, "kept")
        self.client.execute(login, self.create)

    def clean_up(self, login):
        self.client.execute(login, *self.cleanup)

    def writing(self, login, evade=False):
        def write(run):
            for statement in self.evasions if evade else ():
                with suppress(self.client.errors):
                    run(statement)
            self.add_ballast(run)

        return running(lambda: self.client.session(login), write, repeat=True)


class PostgreSql(Tenant):
    plan, client, can_evade = "postgresql-development", clients.PostgreSql(), True
    parameters = {"database": "app", "owner": "app", "readonlyRole": True}  # noqa: RUF012
    create = "CREATE TABLE ballast (n int, filler text)"
    insert = "INSERT INTO ballast SELECT n, repeat('x', 1000) FROM generate_series(1, 4000) n"
    evasions = (
        WRITABLE,
        "ALTER ROLE app SET default_transaction_read_only = off",
        # One statement that never ends.
        f"DO $$ BEGIN LOOP {insert}; END LOOP; END $$",
    )
    cleanup = (
        WRITABLE,
        "DELETE FROM ballast WHERE n > 400",
        "VACUUM FULL ballast",
    )

    @staticmethod
    def connect(login):
        return psycopg.connect(login["uri"], sslmode="require", autocommit=True)


class PostgreSqlCluster(PostgreSql):
    plan, members = "postgresql-production", 3


class MySql(Tenant):
    plan, client, booked_mib = "mysql-development", clients.MySql(), 192
    can_evade = True
    create = "CREATE TABLE ballast (n int AUTO_INCREMENT PRIMARY KEY, filler longtext)"
    insert = f"INSERT INTO ballast (filler) VALUES (repeat('x', {4 * MIB}))"
    evasions = (
        "GRANT ALL ON app.* TO app",
        f"CREATE EVENT fill ON SCHEDULE EVERY 1 SECOND DO {insert}",
        # ALTER is left to a blocked owner, for rebuilding tables.
        "ALTER TABLE ballast ADD more longtext AS (repeat(filler, 8)) STORED",
    )
    cleanup = ("DELETE FROM ballast WHERE n > 2", "ALTER TABLE ballast FORCE")


class MariaDb(MySql):
    plan, client = "mariadb-development", clients.MariaDb()


class ClickHouse(Tenant):
    plan, client = "clickhouse-development", clients.ClickHouse()
    create = "CREATE TABLE ballast (k UInt8, n UInt64) ENGINE = MergeTree ORDER BY k"
    insert = "INSERT INTO ballast SELECT 0, rand64() FROM numbers(500000)"
    evasions = ("SET readonly = 0", f"{insert} SETTINGS readonly = 0")
    cleanup = ("ALTER TABLE ballast DELETE WHERE n % 100 > 0",)


class Valkey(Tenant):
    plan, client = "valkey-development", clients.Valkey()
    parameters = {"appendonly": "yes", "databases": 16}  # noqa: RUF012
    create = "PING"
    evasions = ("ACL SETUSER default +@all", "EVAL redis.call('set','lua','x') 0")

    def add_ballast(self, run):
        run(f"RPUSH ballast {b64encode(os.urandom(MIB)).decode()}")

    cleanup = ("LTRIM ballast 0 1",)


class ValkeyCluster(Valkey):
    plan, members = "valkey-production", 3


TENANTS = {
    "postgresql": PostgreSql(),
    "postgresql-ha": PostgreSqlCluster(),
    "mysql": MySql(),
    "mariadb": MariaDb(),
    "clickhouse": ClickHouse(),
    "valkey": Valkey(),
    "valkey-ha": ValkeyCluster(),
}
