"""Manages the tenant's logins and database. Every name is sent as a quoted identifier."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace

import psycopg
from psycopg import sql

from chandlery.contract.errors import refusal
from chandlery.contract.kinds.service_status import ServiceCredential
from chandlery.contract.kinds.user import UserAccess
from chandlery.contract.reasons import Reason
from chandlery.controller.families.postgresql import maintenance_sql
from chandlery.controller.families.postgresql.blueprint import (
    BREAK_GLASS,
    MANAGED_ROLE_COMMENT,
    READONLY,
)
from chandlery.controller.families.postgresql.credentials import tenant_logins
from chandlery.controller.families.postgresql.local import pooler
from chandlery.controller.families.postgresql.local.connection import Connection, connect
from chandlery.controller.families.postgresql.local.layout import PostgresqlLayout
from chandlery.controller.passwords import secret_key
from chandlery.controller.planes.credentials import get_password

_UNMANAGEABLE_CONDITIONS = {
    "cannot log in": "NOT rolcanlogin",
    "is a superuser": "rolsuper",
    "may create roles": "rolcreaterole",
    "may replicate": "rolreplication",
    "bypasses row security": "rolbypassrls",
    "has expired": "rolvaliduntil < now()",
    "is allowed no connections": "rolconnlimit = 0",
    "cannot connect to that database": "NOT EXISTS (SELECT FROM pg_database d WHERE datallowconn"
    " AND datname = %(database)s AND has_database_privilege(r.oid, d.oid, 'CONNECT'))",
}
# Logins of earlier releases, and of their backups, are in these.
_BUILT_IN_GROUPS = {
    "pg_read_all_data": maintenance_sql.READERS_GROUP,
    "pg_write_all_data": maintenance_sql.WRITERS_GROUP,
}


@contextmanager
def _connect_for_writing(layout: PostgresqlLayout) -> Iterator[Connection]:
    """Connects to the primary. Fails if a commit would hang for lack of a synchronous replica."""
    with connect(layout) as connection:
        if not _exists(
            connection,
            "SELECT WHERE NOT pg_is_in_recovery()"
            " AND (current_setting('synchronous_standby_names') = ''"
            " OR EXISTS (SELECT FROM pg_stat_replication WHERE sync_state IN ('sync', 'quorum')))",
        ):
            raise psycopg.OperationalError(
                "The server is not the primary, or has no synchronous replica."
            )
        yield connection


def _exists(connection: Connection, query: str, *values: str) -> bool:
    return connection.execute(query, values or None).fetchone() is not None


def _execute(connection: Connection, statement: str, *names: str) -> None:
    connection.execute(sql.SQL(statement).format(*map(sql.Identifier, names)))


def _role_comment(connection: Connection, username: str) -> str | None:
    """Returns a role's comment, or None if there is no such role."""
    query = "SELECT shobj_description(oid, 'pg_authid') FROM pg_roles WHERE rolname = %s"
    row = connection.execute(query, [username]).fetchone()
    return None if row is None else row[0] or ""


def _set_role_password(connection: Connection, username: str, secret: str) -> None:
    """Sets a password, hashed here so that the plain text never reaches the server."""
    verifier = connection.pgconn.encrypt_password(
        secret.encode(), username.encode(), b"scram-sha-256"
    ).decode()
    alter = sql.SQL("ALTER ROLE {} PASSWORD {}")
    connection.execute(alter.format(sql.Identifier(username), verifier))


def _ensure_login(connection: Connection, username: str, secret: str) -> None:
    verb = "CREATE" if _role_comment(connection, username) is None else "ALTER"
    _execute(connection, verb + " ROLE {} LOGIN", username)
    _execute(connection, f"COMMENT ON ROLE {{}} IS '{MANAGED_ROLE_COMMENT}'", username)
    _set_role_password(connection, username, secret)


def _grant_connect(connection: Connection, layout: PostgresqlLayout, username: str) -> None:
    """Grants CONNECT to the login itself, since owners often revoke it from PUBLIC."""
    _execute(connection, "GRANT CONNECT ON DATABASE {} TO {}", layout.database, username)


def leave_built_in_groups(layout: PostgresqlLayout) -> None:
    """Moves our logins from PostgreSQL's groups, which open the catalogs, to our own."""
    members = """SELECT pg_get_userbyid(roleid), pg_get_userbyid(member) FROM pg_auth_members
        WHERE pg_get_userbyid(roleid) = ANY(%s) AND shobj_description(member, 'pg_authid') = %s"""
    with connect(layout) as connection, connection.transaction():
        connection.execute("SET LOCAL synchronous_commit = local")
        for group, login in connection.execute(
            members, [list(_BUILT_IN_GROUPS), MANAGED_ROLE_COMMENT]
        ):
            _execute(connection, "GRANT {} TO {}", _BUILT_IN_GROUPS[group], login)
            _execute(connection, "REVOKE {} FROM {}", group, login)


def _grant_access(connection: Connection, username: str, access: UserAccess) -> None:
    connection.execute(maintenance_sql.CREATE_GROUPS)
    for group in (*_BUILT_IN_GROUPS, *maintenance_sql.GROUPS):
        if group in maintenance_sql.GROUPS_BY_ACCESS[access]:
            _execute(connection, "GRANT {} TO {}", group, username)
        elif _exists(connection, "SELECT WHERE pg_has_role(%s, %s, 'MEMBER')", username, group):
            _execute(connection, "REVOKE {} FROM {}", group, username)


def create_logins_and_database(layout: PostgresqlLayout) -> None:
    """Creates the logins and the database. It is idempotent, so it can resume after a crash."""
    engine = layout.engine
    database, owner = (engine.configuration.parameters[key] for key in ("database", "owner"))
    with connect(layout) as connection:
        for login in tenant_logins(engine):
            _ensure_login(connection, login.username, get_password(engine, login.role))
            if login.role == READONLY:
                _grant_access(connection, login.username, UserAccess.READ_ONLY)
        if not _exists(connection, "SELECT FROM pg_database WHERE datname = %s", database):
            _execute(connection, "CREATE DATABASE {} OWNER {}", database, owner)
        for login in tenant_logins(engine):
            _grant_connect(connection, layout, login.username)
        connection.execute("REVOKE ALL ON DATABASE postgres, template1 FROM PUBLIC")


def set_owner_createrole(layout: PostgresqlLayout, allowed: bool) -> None:
    """Sets the owner's CREATEROLE. From PostgreSQL 16, that covers only roles that it creates."""
    with suppress(psycopg.OperationalError), _connect_for_writing(layout) as connection:
        statement = "ALTER ROLE {} " + ("CREATEROLE" if allowed else "NOCREATEROLE")
        _execute(connection, statement, layout.engine.configuration.parameters["owner"])


def set_password(layout: PostgresqlLayout, login: ServiceCredential, secret: str) -> bool:
    with suppress(psycopg.OperationalError):
        with _connect_for_writing(layout) as connection, connection.transaction():
            if login.database and (fault := _unmanageable_reason(connection, login)):
                raise refusal(Reason.PREFLIGHT_FAILED, f"The login {login.username} {fault}.")
            _set_role_password(connection, login.username, secret)
            if login.database is None:
                _grant_connect(connection, layout, login.username)
        # PgBouncer checks its clients' passwords itself, and logs in with them.
        secrets = {**layout.engine.secrets, secret_key(login.role): secret}
        pooler.reconcile(replace(layout, engine=replace(layout.engine, secrets=secrets)))
        return True
    return False


def _unmanageable_reason(connection: Connection, login: ServiceCredential) -> str | None:
    """Returns why we may not manage the password of a login that the tenant created, if so."""
    if not (login.username + str(login.database)).isprintable():
        return "cannot be managed: its name or database has a control character"
    if (comment := _role_comment(connection, login.username)) in (None, MANAGED_ROLE_COMMENT):
        return "does not exist" if comment is None else "is not one that you created"
    conditions = ", ".join(_UNMANAGEABLE_CONDITIONS.values())
    query = f"SELECT {conditions} FROM pg_roles r WHERE rolname = %(username)s"  # noqa: S608
    [faults] = connection.execute(query, {"username": login.username, "database": login.database})
    return next(
        (reason for reason, holds in zip(_UNMANAGEABLE_CONDITIONS, faults, strict=True) if holds),
        None,
    )


def set_user(layout: PostgresqlLayout, username: str, secret: str, access: UserAccess) -> bool:
    with suppress(psycopg.OperationalError):
        with _connect_for_writing(layout) as connection, connection.transaction():
            if _role_comment(connection, username) not in (None, MANAGED_ROLE_COMMENT):
                raise refusal(Reason.NAME_TAKEN, f"The database already has a role {username}.")
            _ensure_login(connection, username, secret)
            _grant_access(connection, username, access)
            _grant_connect(connection, layout, username)
        return True
    return False


def ensure_owner_member(layout: PostgresqlLayout, username: str, secret: str) -> None:
    """Creates or repairs a login of our own that can act as the database's owner."""
    with connect(layout) as connection, connection.transaction():
        connection.execute("SET LOCAL synchronous_commit = local")
        # Two downloads may start at once. Tenants cannot connect to this database.
        connection.execute("SET LOCAL lock_timeout = 0")
        connection.execute("SELECT pg_advisory_xact_lock(hashtext(%s))", [username])
        _ensure_login(connection, username, secret)
        owner = layout.engine.configuration.parameters["owner"]
        _execute(connection, "GRANT {} TO {}", owner, username)


def drop_user(layout: PostgresqlLayout, username: str) -> bool:
    database, owner = (layout.engine.configuration.parameters[key] for key in ("database", "owner"))
    with suppress(psycopg.OperationalError):
        with _connect_for_writing(layout) as connection:
            if _role_comment(connection, username) != MANAGED_ROLE_COMMENT:
                return True
            _execute(connection, "ALTER ROLE {} NOLOGIN PASSWORD NULL", username)
            if not _exists(connection, "SELECT FROM pg_database WHERE datname = %s", database):
                database = "postgres"  # The service's own has been dropped or renamed.
        pooler.disconnect_user(layout, username)
        _end_sessions(layout, username)
        with connect(layout, dbname=database) as connection, connection.transaction():
            _execute(connection, "REASSIGN OWNED BY {} TO {}", username, owner)
            _execute(connection, "DROP OWNED BY {}", username)
            # What depends on it elsewhere keeps the role, which can no longer log in.
            with suppress(psycopg.errors.DependentObjectsStillExist), connection.transaction():
                _execute(connection, "DROP ROLE {}", username)
        return True
    return False


def set_superuser(layout: PostgresqlLayout, secret: str | None) -> str | None:
    with suppress(psycopg.OperationalError):
        with _connect_for_writing(layout) as connection, connection.transaction():
            if secret:
                _ensure_login(connection, BREAK_GLASS, secret)
                _execute(connection, "ALTER ROLE {} SUPERUSER", BREAK_GLASS)
            elif _role_comment(connection, BREAK_GLASS) is not None:
                _execute(connection, "ALTER ROLE {} NOLOGIN NOSUPERUSER PASSWORD NULL", BREAK_GLASS)
        if not secret:
            _end_sessions(layout, BREAK_GLASS)
        return BREAK_GLASS
    return None


def _end_sessions(layout: PostgresqlLayout, username: str) -> None:
    query = "SELECT pg_terminate_backend(pid, 2000) FROM pg_stat_activity WHERE usename = %s"
    for ordinal in layout.existing_members():
        # A member that is down has none.
        with suppress(psycopg.OperationalError), connect(layout, ordinal) as connection:
            connection.execute(query, [username])
