"""Renames a restored server's database for its new service, and drops the source's accounts."""

import secrets
from collections.abc import Callable
from contextlib import AbstractContextManager

from pymysql.cursors import Cursor

from chandlery.controller.families.mysql.restore import definitions
from chandlery.controller.families.mysql.restore.definitions import ObjectDefinition, fetch_rows
from chandlery.controller.families.mysql.restore.rename import rename_database
from chandlery.controller.families.mysql.restore.tokens import quote_identifier

ConnectFunction = Callable[[str, str], AbstractContextManager[Cursor]]

MEMORY_COPY_DATABASE = "_chandlery_memory"
"""A database with a copy of each MEMORY table, since a clone has only InnoDB's rows."""
_BUILT_IN_ACCOUNTS = ("mariadb.sys", "mysql.infoschema", "mysql.session", "mysql.sys", "PUBLIC")


def grant_scope(database: str) -> str:
    """Returns the target of a GRANT on the database. An underscore there would be a wildcard."""
    return quote_identifier(database.replace("_", "\\_")) + ".*"


def take_over(admin: Cursor, log_in: ConnectFunction, owner: str, old: str, new: str) -> None:
    """Leaves the data in the database `new`, and no account but that of `admin`.

    Every view, routine, trigger and event then has `owner` as its definer, who is yet to be made.
    """
    _roll_back_prepared(admin)
    _drop_accounts(admin)
    password = secrets.token_hex(16)
    admin.execute("CREATE USER %s IDENTIFIED BY %s", [owner, password])
    for database in {old, new}:
        admin.execute(f"CREATE DATABASE IF NOT EXISTS {quote_identifier(database)}")
        admin.execute(f"GRANT ALL ON {grant_scope(database)} TO {quote_identifier(owner)}")
    stored = definitions.read_all(admin, old)
    in_memory = list_memory_tables(admin, old)
    foreign = [item for item in stored if item.definer != f"{owner}@%"]
    with log_in(owner, password) as cursor:
        cursor.execute(definitions.RESET_SESSION_SQL)
        cursor.execute(f"USE {quote_identifier(old)}")
        if foreign or in_memory:
            # All triggers, so that none fires meanwhile and they keep their order.
            recreated = [item for item in stored if item in foreign or item.kind == "TRIGGER"]
            _drop_definitions(admin, recreated)
            _restore_memory_tables(admin, old, in_memory)
            [(collation,)] = fetch_rows(cursor, "SELECT @@collation_database")
            definitions.create_all(cursor, recreated)
            cursor.execute(f"ALTER DATABASE COLLATE {quote_identifier(collation)}")
        if old != new:
            rename_database(cursor, old, new, stored)
    admin.execute(f"DROP DATABASE IF EXISTS {MEMORY_COPY_DATABASE}")
    _drop_accounts(admin)


def list_memory_tables(cursor: Cursor, database: str) -> list[str]:
    query = "SELECT table_name FROM information_schema.tables WHERE table_schema = %s"
    return [name for (name,) in fetch_rows(cursor, query + " AND engine = 'MEMORY'", database)]


def stored_columns(cursor: Cursor, database: str, table: str) -> str:
    query = (
        "SELECT column_name FROM information_schema.columns"
        " WHERE table_schema = %s AND table_name = %s AND generation_expression = ''"
    )
    rows = fetch_rows(cursor, query, database, table)
    return ", ".join(quote_identifier(name) for (name,) in rows)


def _restore_memory_tables(admin: Cursor, database: str, tables: list[str]) -> None:
    """Turns MEMORY tables into InnoDB, or their rows would be gone once this server stops."""
    admin.execute("SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES'")
    query = "SELECT table_name FROM information_schema.tables WHERE table_schema = %s"
    copies = {name for (name,) in fetch_rows(admin, query, MEMORY_COPY_DATABASE)}
    for table in tables:
        name, columns = quote_identifier(table), stored_columns(admin, database, table)
        admin.execute(f"ALTER TABLE {name} ENGINE = InnoDB, ROW_FORMAT = DEFAULT")
        if table in copies:
            copy = f"{MEMORY_COPY_DATABASE}.{name}"
            admin.execute(f"INSERT INTO {name} ({columns}) SELECT {columns} FROM {copy}")
    admin.execute(definitions.RESET_SESSION_SQL)


def _roll_back_prepared(admin: Cursor) -> None:
    """Ends XA transactions that were open in the source, or they would keep their locks forever."""
    for row in definitions.fetch_raw_rows(admin, "XA RECOVER"):
        data, split = row["data"], row["gtrid_length"]
        xid = f"X'{data[:split].hex()}', X'{data[split:].hex()}', {row['formatid']}"
        admin.execute(f"XA ROLLBACK {xid}")


def _drop_definitions(admin: Cursor, stored: list[ObjectDefinition]) -> None:
    for definition in stored:
        admin.execute(f"DROP {definition.kind} IF EXISTS {quote_identifier(definition.name)}")


def _drop_accounts(admin: Cursor) -> None:
    others = (
        "SELECT user, host FROM mysql.user"
        " WHERE user NOT IN %s AND concat(user, '@', host) <> current_user()"
    )
    for account in fetch_rows(admin, others, _BUILT_IN_ACCOUNTS):
        admin.execute("DROP USER %s@%s", account)
