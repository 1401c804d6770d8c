"""Queries PostgreSQL's state, and runs the controller's administrative statements."""

from contextlib import suppress
from dataclasses import dataclass

import psycopg

from chandlery.controller.families.postgresql.local.connection import connect
from chandlery.controller.families.postgresql.local.layout import PostgresqlLayout

_PRIMARY_STATE_SQL = """SELECT pg_is_in_recovery(), inet_server_port(),
    current_setting('server_version'),
    last_failed_time > coalesce(last_archived_time, '-infinity'),
    (SELECT rolcreaterole FROM pg_roles WHERE rolname = %s),
    (SELECT count(*) FROM pg_stat_activity
        WHERE backend_type = 'client backend' AND pid <> pg_backend_pid())
        >= current_setting('max_connections')::int
            - current_setting('superuser_reserved_connections')::int,
    pg_current_snapshot()::text,
    EXISTS (SELECT FROM pg_db_role_setting WHERE setdatabase = 0 AND setrole = 0
        AND 'default_transaction_read_only=on' = ANY(setconfig))
FROM pg_stat_archiver
"""


@dataclass(frozen=True)
class ReplicaState:
    synchronous: bool
    lag_bytes: int


@dataclass(frozen=True)
class PrimaryState:
    port: int
    version: str
    archiving_fails: bool
    owner_has_createrole: bool
    at_connection_limit: bool
    snapshot: str
    """Changes with every transaction that writes."""
    read_only_by_default: bool
    replicas: dict[str, ReplicaState]
    """The streaming replicas, by name."""


@dataclass(frozen=True)
class RunningConfig:
    """The release and settings that one member is running with."""

    release: str
    settings: dict[str, str]
    file_settings: dict[str, str]
    """The values in the member's configuration files, which may not be in effect yet."""


def probe_primary(layout: PostgresqlLayout, ordinal: int | None = None) -> PrimaryState | None:
    """Returns the primary's state, or None unless the endpoint (or that member) accepts writes."""
    try:
        with connect(layout, ordinal) as connection:
            owner = layout.engine.configuration.parameters["owner"]
            [(in_recovery, port, version, failing, createrole, full, snapshot, read_only)] = (
                connection.execute(_PRIMARY_STATE_SQL, [owner])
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
    return PrimaryState(
        port,
        version,
        bool(failing),
        bool(createrole),
        full,
        snapshot,
        read_only,
        {name: ReplicaState(*rest) for name, *rest in streaming},
    )


def is_reachable(layout: PostgresqlLayout, port: int) -> bool:
    with suppress(psycopg.OperationalError), connect(layout, port=port):
        return True
    return False


def read_running_config(
    layout: PostgresqlLayout, ordinal: int, keys: list[str]
) -> RunningConfig | None:
    with suppress(psycopg.OperationalError), connect(layout, ordinal) as connection:
        live = "SELECT key, current_setting(key, true) FROM unnest(%s::text[]) AS key"
        files = "SELECT name, setting FROM pg_file_settings WHERE name = ANY(%s) ORDER BY seqno"
        release = str(connection.info.parameter_status("server_version")).split()[0]
        return RunningConfig(
            release,
            *(dict(connection.execute(query, [keys]).fetchall()) for query in (live, files)),
        )
    return None


def switch_wal(layout: PostgresqlLayout) -> None:
    """Commits and then switches WAL, so that a recovery to any earlier time has a place to stop."""
    with suppress(psycopg.OperationalError), connect(layout) as connection:
        # More segments would only pile up behind those that wait.
        waiting = "SELECT FROM pg_ls_archive_statusdir() WHERE name LIKE '%.ready' LIMIT 1"
        if connection.execute(waiting).rowcount:
            return
        connection.execute("SET synchronous_commit = local")
        connection.execute("SELECT pg_current_xact_id()")
        connection.execute("SELECT pg_switch_wal()")


def reload_config(layout: PostgresqlLayout) -> None:
    # An engine that is down reads its files when it starts.
    with suppress(psycopg.OperationalError), connect(layout) as connection:
        connection.execute("SELECT pg_reload_conf()")


def end_tenant_sessions(layout: PostgresqlLayout) -> int:
    """Ends and counts tenants' sessions. It reloads pg_hba.conf first, so none can reconnect."""
    reload_config(layout)
    with suppress(psycopg.OperationalError), connect(layout) as connection:
        return connection.execute(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
            " WHERE backend_type = 'client backend' AND usename <> current_user"
        ).rowcount
    return 0
