"""Additional logins reach every table of the tenant's, and nothing of PostgreSQL's own."""

import subprocess

import pytest
from psycopg.errors import InsufficientPrivilege

from chandlery.contract.kinds.user import UserAccess
from tests.helpers import postgres
from tests.postgresql.engines import rows

CLOSED_CATALOGS = """SELECT oid::regclass::text FROM pg_class
    WHERE relnamespace = 'pg_catalog'::regnamespace AND relkind IN ('r', 'v')
    AND NOT has_table_privilege('public', oid, 'SELECT')"""
WRITES = [
    "CREATE TEMPORARY TABLE scratch (n int)",
    "EXPLAIN ANALYZE CREATE TEMPORARY TABLE explained AS SELECT 1",
    "SELECT lo_unlink(lo_create(0))",
    "SELECT lo_put(lo_from_bytea(0, 'a'), 0, 'b')",
    "SELECT pg_logical_emit_message(false, 'a', 'b')",
]


@pytest.fixture(scope="module", autouse=True)
def users(service):
    service.add_user("reader", UserAccess.READ_ONLY)
    service.add_user("writer", UserAccess.READ_WRITE)


def assert_catalogs_are_closed(service, role):
    closed = [name for (name,) in service.as_superuser(CLOSED_CATALOGS)]
    assert {"pg_authid", "pg_shadow", "pg_statistic", "pg_user_mapping"} <= set(closed)
    with service.connect(role) as connection:
        for name in closed:
            with pytest.raises(InsufficientPrivilege):
                connection.execute(f"SELECT * FROM {name}")
        assert rows(connection, "SELECT * FROM pg_stats WHERE tablename = 'pg_authid'") == []


@pytest.mark.parametrize("role", ["readonly", "reader", "writer"])
def test_no_further_login_reads_password_hashes(service, role):
    service.as_superuser("ANALYZE pg_authid")
    assert_catalogs_are_closed(service, role)


def test_logins_can_use_new_tables_at_once_whoever_creates_them(service):
    service.sql("CREATE ROLE bob LOGIN PASSWORD 'b'; GRANT CREATE, CONNECT ON DATABASE app TO bob")
    with service.connect("bob", "b") as bob:
        bob.execute(
            """CREATE SCHEMA "Bob's %I" CREATE TABLE "a""b" (id serial, n int);
            SET search_path = "Bob's %I";
            ALTER TABLE "a""b" ADD more bigserial;
            CREATE VIEW v AS SELECT n FROM "a""b";
            SELECT 2 AS n INTO copied;
            CREATE MATERIALIZED VIEW m AS SELECT 3 AS n;
            CREATE TABLE whole (n int) PARTITION BY LIST (n);
            CREATE TABLE part PARTITION OF whole DEFAULT"""
        )
    there = """SET search_path = "Bob's %I";"""
    service.sql(f'{there} INSERT INTO "a""b" (n) VALUES (0); UPDATE v SET n = 1', "writer")
    service.sql(
        f"{there} INSERT INTO whole VALUES (4), (5); DELETE FROM part WHERE n = 5", "writer"
    )
    for role in ("readonly", "reader", "writer"):
        read = f"{there} TABLE v UNION TABLE copied UNION TABLE m UNION TABLE part ORDER BY n"
        assert service.sql(read, role) == [(1,), (2,), (3,), (4,)]
    with pytest.raises(InsufficientPrivilege):
        service.sql(f"{there} DELETE FROM copied", "reader")


@pytest.mark.parametrize("statement", WRITES)
def test_only_read_only_logins_cannot_write_outside_tables(service, statement):
    for role in ("readonly", "reader"):
        with pytest.raises(InsufficientPrivilege):
            service.sql(statement, role)
    for role in ("owner", "writer"):
        service.sql(statement, role)


def test_a_user_that_is_made_read_only_can_no_longer_write(service):
    service.sql("CREATE TABLE notes (n int)")
    service.add_user("demoted", UserAccess.READ_WRITE)
    [(oid,)] = service.sql("INSERT INTO notes VALUES (1); SELECT lo_create(0)", "demoted")
    service.add_user("demoted", UserAccess.READ_ONLY)
    for statement in ("DELETE FROM notes", f"SELECT lo_put({oid}, 0, 'a')"):
        with pytest.raises(InsufficientPrivilege):
            service.sql(statement, "demoted")
    assert service.sql("TABLE notes", "demoted") == [(1,)]


def test_a_login_that_the_owner_makes_has_temporary_tables_and_large_objects(service):
    service.sql("CREATE ROLE carol LOGIN PASSWORD 'c'")
    service.observe()
    with service.connect("carol", "c") as carol:
        assert rows(carol, f"{';'.join(WRITES)}; SELECT count(*) FROM scratch") == [(0,)]


def test_the_owners_dump_holds_nothing_that_only_a_superuser_could_restore(service):
    with service.connect() as owner:
        command = ["pg_dump", "--schema-only", '--exclude-schema="Bob"*', owner.info.dsn]
        environment = {"PATH": postgres.PATH, "PGPASSWORD": owner.info.password}
    dump = subprocess.check_output(command, env=environment, text=True)
    assert "database dump complete" in dump
    assert [
        word for word in ("chandlery_grant", "EVENT TRIGGER", "lo_create") if word in dump
    ] == []


def test_an_earlier_releases_backup_loses_the_built_in_groups_and_keeps_its_tables(new_service):
    old = new_service()
    old.converge()
    old.add_user("writer", UserAccess.READ_WRITE)
    old.as_superuser(
        """ALTER EXTENSION plpgsql DROP EVENT TRIGGER chandlery_grants;
        DROP FUNCTION chandlery_grants, chandlery_grant CASCADE;
        DROP OWNED BY "chandlery-read", "chandlery-write", "chandlery-other";
        DROP ROLE "chandlery-read", "chandlery-write", "chandlery-other";
        GRANT pg_read_all_data TO readonly, writer; GRANT pg_write_all_data TO writer"""
    )
    old.sql("CREATE SCHEMA shop CREATE TABLE orders (id serial)")
    # An owner's settings for its database must not keep us from mending it.
    old.sql("ALTER DATABASE app SET default_transaction_read_only = on")
    assert old.sql("SELECT count(*) > 0 FROM pg_authid", "readonly") == [(True,)]
    old.restore(old.back_up())
    old.add_user("writer", UserAccess.READ_WRITE)
    assert_catalogs_are_closed(old, "readonly")
    assert_catalogs_are_closed(old, "writer")
    old.sql("SET transaction_read_only = off; INSERT INTO shop.orders DEFAULT VALUES", "writer")
    assert old.sql("TABLE shop.orders", "readonly") == [(1,)]


def test_a_user_is_dropped_after_the_database_was_renamed(service):
    service.add_user("leaver", UserAccess.READ_WRITE)
    database = service.layout.database
    service.as_superuser(f"ALTER DATABASE {database} RENAME TO moved", "postgres")
    try:
        assert service.driver.logins.drop_user(service.engine, "leaver")
    finally:
        service.as_superuser(f"ALTER DATABASE moved RENAME TO {database}", "postgres")
    assert service.as_superuser("SELECT 1 FROM pg_roles WHERE rolname = 'leaver'") == []
