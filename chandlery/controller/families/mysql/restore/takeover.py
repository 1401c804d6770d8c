"""Gives a restored server the copy's database name, and takes the source's accounts away."""

import secrets
from collections.abc import Callable
from contextlib import AbstractContextManager

from pymysql.cursors import Cursor

from chandlery.controller.families.mysql.restore import definitions
from chandlery.controller.families.mysql.restore.definitions import Definition, rows
from chandlery.controller.families.mysql.restore.rename import rename
from chandlery.controller.families.mysql.restore.tokens import quoted

LogIn = Callable[[str, str], AbstractContextManager[Cursor]]

MEMORY_ROWS = "_chandlery_memory"
"""A database with a copy of each MEMORY table, since a clone has only InnoDB's rows."""
_BUILT_IN = ("mariadb.sys", "mysql.infoschema", "mysql.session", "mysql.sys", "PUBLIC")


def scope(database: str) -> str:
    """Returns what to grant on. In a grant, an underscore would stand for any character."""
    return quoted(database.replace("_", "\\_")) + ".*"


def take_over(admin: Cursor, log_in: LogIn, owner: str, old: str, new: str) -> None:
    """Leaves the data in the database `new`, and no account but that of `admin`.

    Every view, routine, trigger and event then has `owner` as its definer, who is yet to be made.
    """
    _roll_back_prepared(admin)
    _drop_accounts(admin)
    password = secrets.token_hex(16)
    admin.execute("CREATE USER %s IDENTIFIED BY %s", [owner, password])
    for database in {old, new}:
        admin.execute(f"CREATE DATABASE IF NOT EXISTS {quoted(database)}")
        admin.execute(f"GRANT ALL ON {scope(database)} TO {quoted(owner)}")
    stored = definitions.read(admin, old)
    in_memory = memory_tables(admin, old)
    foreign = [each for each in stored if each.definer != f"{owner}@%"]
    with log_in(owner, password) as cursor:
        cursor.execute(definitions.SESSION)
        cursor.execute(f"USE {quoted(old)}")
        if foreign or in_memory:
            # All triggers, so that none fires meanwhile and they keep their order.
            again = [each for each in stored if each in foreign or each.kind == "TRIGGER"]
            _drop(admin, again)
            _refill(admin, old, in_memory)
            [(collation,)] = rows(cursor, "SELECT @@collation_database")
            definitions.create_all(cursor, again)
            cursor.execute(f"ALTER DATABASE COLLATE {quoted(collation)}")
        if old != new:
            rename(cursor, old, new, stored)
    admin.execute(f"DROP DATABASE IF EXISTS {MEMORY_ROWS}")
    _drop_accounts(admin)


def memory_tables(cursor: Cursor, database: str) -> list[str]:
    query = "SELECT table_name FROM information_schema.tables WHERE table_schema = %s"
    return [name for (name,) in rows(cursor, query + " AND engine = 'MEMORY'", database)]


def stored_columns(cursor: Cursor, database: str, table: str) -> str:
    listed = rows(
        cursor,
        "SELECT column_name FROM information_schema.columns"
        " WHERE table_schema = %s AND table_name = %s AND generation_expression = ''",
        database,
        table,
    )
    return ", ".join(quoted(name) for (name,) in listed)


def _refill(admin: Cursor, database: str, tables: list[str]) -> None:
    """Turns MEMORY tables into InnoDB, or their rows would be gone once this server stops."""
    admin.execute("SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES'")
    saved = "SELECT table_name FROM information_schema.tables WHERE table_schema = %s"
    copies = {name for (name,) in rows(admin, saved, MEMORY_ROWS)}
    for table in tables:
        name, columns = quoted(table), stored_columns(admin, database, table)
        admin.execute(f"ALTER TABLE {name} ENGINE = InnoDB, ROW_FORMAT = DEFAULT")
        if table in copies:
            admin.execute(
                f"INSERT INTO {name} ({columns}) SELECT {columns} FROM {MEMORY_ROWS}.{name}"
            )
    admin.execute(definitions.SESSION)


def _roll_back_prepared(admin: Cursor) -> None:
    """Ends XA transactions that were open in the source, or they would keep their locks forever."""
    for each in definitions.raw_rows(admin, "XA RECOVER"):
        whole, split = each["data"], each["gtrid_length"]
        xid = f"X'{whole[:split].hex()}', X'{whole[split:].hex()}', {each['formatid']}"
        admin.execute(f"XA ROLLBACK {xid}")


def _drop(admin: Cursor, stored: list[Definition]) -> None:
    for each in stored:
        admin.execute(f"DROP {each.kind} IF EXISTS {quoted(each.name)}")


def _drop_accounts(admin: Cursor) -> None:
    others = (
        "SELECT user, host FROM mysql.user"
        " WHERE user NOT IN %s AND concat(user, '@', host) <> current_user()"
    )
    for account in rows(admin, others, _BUILT_IN):
        admin.execute("DROP USER %s@%s", account)
