"""What the controller asks of PostgreSQL, through the same port and TLS as a tenant."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import psycopg
from psycopg import sql

from runtime.families.postgresql.blueprint import READONLY, SUPERUSER
from runtime.families.postgresql.credentials import password, tenant_logins
from runtime.families.postgresql.local.layout import HOST, Layout


@dataclass(frozen=True)
class Replica:
    synchronous: bool
    lag_bytes: int


@dataclass(frozen=True)
class Primary:
    port: int
    version: str
    archiving_fails: bool
    replicas: dict[str, Replica]
    """Those that stream, by name."""


@dataclass(frozen=True)
class Running:
    """What one member runs with."""

    release: str
    settings: dict[str, str]
    next_start: dict[str, str]
    """The values in its files."""


def _connect(
    layout: Layout, ordinal: int | None = None, **login: Any
) -> psycopg.Connection[tuple[Any, ...]]:
    """Through the endpoint, unless to one member."""
    superuser = {
        "dbname": "postgres",
        "user": SUPERUSER,
        "password": password(layout.engine, SUPERUSER),
    }
    return psycopg.connect(
        **login or superuser,
        host=HOST,
        port=layout.member_port(ordinal) if ordinal else layout.endpoint_port,
        sslmode="verify-full",
        sslrootcert=str(layout.config / "ca.crt"),
        gssencmode="disable",
        application_name="chandlery",
        options="-c statement_timeout=15s -c search_path=pg_catalog",
        connect_timeout=3,
        autocommit=True,
    )


def probe(layout: Layout, ordinal: int | None = None) -> Primary | None:
    """None unless the endpoint, or that member, takes writes."""
    try:
        with _connect(layout, ordinal) as connection:
            [(in_recovery, port, version, failing)] = connection.execute(
                "SELECT pg_is_in_recovery(), inet_server_port(), current_setting('server_version'),"
                " last_failed_time > coalesce(last_archived_time, '-infinity')"
                " FROM pg_stat_archiver"
            )
            if in_recovery:
                return None
            streaming = connection.execute(
                "SELECT application_name, sync_state IN ('sync', 'quorum'),"
                " greatest(pg_current_wal_lsn() - replay_lsn, 0)::bigint"
                " FROM pg_stat_replication WHERE state = 'streaming'"
            ).fetchall()
    except psycopg.OperationalError:
        return None
    return Primary(
        port, version, bool(failing), {name: Replica(*rest) for name, *rest in streaming}
    )


def running(layout: Layout, ordinal: int, keys: list[str]) -> Running | None:
    with suppress(psycopg.OperationalError), _connect(layout, ordinal) as connection:
        now = "SELECT key, current_setting(key, true) FROM unnest(%s::text[]) AS key"
        filed = "SELECT name, setting FROM pg_file_settings WHERE name = ANY(%s) ORDER BY seqno"
        release = str(connection.info.parameter_status("server_version")).split()[0]
        return Running(
            release, *(dict(connection.execute(each, [keys]).fetchall()) for each in (now, filed))
        )
    return None


def _verifier(connection: psycopg.Connection[Any], username: str, secret: str) -> str:
    """Hashed here, so that the password itself cannot reach the server's log."""
    return connection.pgconn.encrypt_password(
        secret.encode(), username.encode(), b"scram-sha-256"
    ).decode()


def set_password(layout: Layout, username: str, secret: str) -> bool:
    database = layout.engine.configuration.parameters["database"]
    try:
        with _connect(layout) as connection:
            alter = sql.SQL("ALTER ROLE {} PASSWORD {}")
            connection.execute(
                alter.format(sql.Identifier(username), _verifier(connection, username, secret))
            )
        _connect(layout, dbname=database, user=username, password=secret).close()
    except psycopg.OperationalError:
        return False
    return True


def set_up(layout: Layout) -> None:
    """Makes the tenant's logins and database. Safe to repeat from any point."""
    engine = layout.engine
    database, owner = (engine.configuration.parameters[key] for key in ("database", "owner"))
    with _connect(layout) as connection:

        def exists(query: str, name: str) -> bool:
            return connection.execute(query, [name]).fetchone() is not None

        for login in tenant_logins(engine):
            name = sql.Identifier(login.username)
            if not exists("SELECT FROM pg_roles WHERE rolname = %s", login.username):
                verifier = _verifier(connection, login.username, password(engine, login.role))
                create = sql.SQL("CREATE ROLE {} LOGIN PASSWORD {}")
                connection.execute(create.format(name, verifier))
            if login.role == READONLY:
                connection.execute(sql.SQL("GRANT pg_read_all_data TO {}").format(name))
        if not exists("SELECT FROM pg_database WHERE datname = %s", database):
            create = sql.SQL("CREATE DATABASE {} OWNER {}")
            connection.execute(create.format(sql.Identifier(database), sql.Identifier(owner)))
        connection.execute("REVOKE ALL ON DATABASE postgres, template1 FROM PUBLIC")


def switch_wal(layout: Layout) -> None:
    """After a commit of its own, at which a recovery to any earlier moment can stop."""
    with suppress(psycopg.OperationalError), _connect(layout) as connection:
        # More segments would only pile up behind those that wait.
        waiting = "SELECT FROM pg_ls_archive_statusdir() WHERE name LIKE '%.ready' LIMIT 1"
        if connection.execute(waiting).rowcount:
            return
        connection.execute("SET synchronous_commit = local")
        connection.execute("SELECT pg_current_xact_id()")
        connection.execute("SELECT pg_switch_wal()")


def reload(layout: Layout) -> None:
    # An engine that is down reads its files when it starts.
    with suppress(psycopg.OperationalError), _connect(layout) as connection:
        connection.execute("SELECT pg_reload_conf()")


def end_tenant_sessions(layout: Layout) -> int:
    """Applies pg_hba.conf first, so that they cannot come back. Returns how many there were."""
    reload(layout)
    with suppress(psycopg.OperationalError), _connect(layout) as connection:
        return connection.execute(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
            " WHERE backend_type = 'client backend' AND usename <> current_user"
        ).rowcount
    return 0
