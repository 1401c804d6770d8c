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
    system_id: str
    replicas: dict[str, Replica]
    """Those that stream, by name."""


def _connect(layout: Layout) -> psycopg.Connection[tuple[Any, ...]]:
    return psycopg.connect(
        host=HOST,
        port=layout.endpoint_port,
        dbname="postgres",
        user=SUPERUSER,
        password=password(layout.engine, SUPERUSER),
        sslmode="verify-full",
        sslrootcert=str(layout.config / "ca.crt"),
        gssencmode="disable",
        application_name="chandlery",
        options="-c statement_timeout=15s -c search_path=pg_catalog",
        connect_timeout=3,
        autocommit=True,
    )


def probe(layout: Layout) -> Primary | None:
    """None unless the endpoint leads to a member that takes writes."""
    try:
        with _connect(layout) as connection:
            [(in_recovery, port, version, system_id)] = connection.execute(
                "SELECT pg_is_in_recovery(), inet_server_port(), current_setting('server_version'),"
                " system_identifier::text FROM pg_control_system()"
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
    return Primary(port, version, system_id, {name: Replica(*rest) for name, *rest in streaming})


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
                # Hashed here, so that the password itself cannot reach the server's log.
                verifier = connection.pgconn.encrypt_password(
                    password(engine, login.role).encode(), login.username.encode(), b"scram-sha-256"
                )
                create = sql.SQL("CREATE ROLE {} LOGIN PASSWORD {}")
                connection.execute(create.format(name, verifier.decode()))
            if login.role == READONLY:
                connection.execute(sql.SQL("GRANT pg_read_all_data TO {}").format(name))
        if not exists("SELECT FROM pg_database WHERE datname = %s", database):
            create = sql.SQL("CREATE DATABASE {} OWNER {}")
            connection.execute(create.format(sql.Identifier(database), sql.Identifier(owner)))
        connection.execute("REVOKE ALL ON DATABASE postgres, template1 FROM PUBLIC")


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
