"""Renames a database. The servers have no statement for that."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import pymysql
from pymysql.cursors import Cursor

from chandlery.controller.families.mysql.restore import definitions
from chandlery.controller.families.mysql.restore.definitions import Definition, RestoreError, rows
from chandlery.controller.families.mysql.restore.references import Ambiguous, Renaming, Sql
from chandlery.controller.families.mysql.restore.tokens import quoted, tokenize

_TABLES = (
    "SELECT table_name FROM information_schema.tables"
    " WHERE table_schema = %s AND table_type <> 'VIEW'"
)
_SEQUENCE_DEFAULTS = (
    "SELECT table_name, column_name, column_default FROM information_schema.columns"
    " WHERE table_schema = %s AND column_default LIKE '%%val(`%%' AND version() LIKE '%%MariaDB%%'"
)
_FOREIGN_KEYS = (
    "SELECT constraint_name FROM information_schema.key_column_usage"
    " WHERE table_schema = %s AND referenced_table_schema = %s"
)
# How the servers' errors go on for a missing table or function, or one with too few arguments.
_MISSING = r"(.*?)(?:' doesn't exist| does not exist|; expected 0, got (\d+))"


class CannotRename(RestoreError):
    def __init__(self, what: object, cause: str, renaming: Renaming) -> None:
        # The remedy comes first, because a long message is cut.
        super().__init__(
            f"Restore with the source's database name, {renaming.old}: the {what} cannot be"
            f" carried over to {renaming.new}. {cause}"
        )


def rename(cursor: Cursor, old: str, new: str, stored: list[Definition]) -> None:
    """Moves the tables of `old` into the empty database `new`, and makes `stored` again there.

    `cursor` is the owner's, so nothing that a tenant wrote runs with more rights than theirs.
    """
    [(collation,)] = rows(
        cursor,
        "SELECT default_collation_name FROM information_schema.schemata WHERE schema_name = %s",
        old,
    )
    tables = [name for (name,) in rows(cursor, _TABLES, old)]
    renaming = Renaming(old, new, old in {*tables, *(each.name for each in stored)})
    wanted = renamed(stored, renaming)
    defaults = [
        (table, column, Sql(default, "").rename_database(renaming), default)
        for table, column, default in rows(cursor, _SEQUENCE_DEFAULTS, old)
    ]
    broken = [each for each in wanted if each.kind == "VIEW" and not _opens(cursor, old, each.name)]
    cursor.execute(f"USE {quoted(new)}")
    _create_broken_views(cursor, broken, renaming)
    for each in stored:
        if each.kind == "TRIGGER":  # A table that has one cannot leave its database.
            cursor.execute(f"DROP TRIGGER {quoted(old)}.{quoted(each.name)}")
    for table in tables:
        with _carrying(f"table {quoted(table)}", renaming):
            cursor.execute(f"RENAME TABLE {quoted(old)}.{quoted(table)} TO {quoted(table)}")
    for table, column, default, before in defaults:
        if default != before:
            with _carrying(f"default of {quoted(table)}.{quoted(column)}", renaming):
                cursor.execute("SET system_versioning_alter_history = KEEP")
                cursor.execute(
                    f"ALTER TABLE {quoted(table)} ALTER {quoted(column)} SET DEFAULT ({default})"
                )
    for (key,) in rows(cursor, _FOREIGN_KEYS, new, old):
        raise CannotRename(f"foreign key {quoted(key)}", "Its parent table is gone.", renaming)
    try:
        definitions.create_all(cursor, [each for each in wanted if each not in broken])
    except definitions.CannotCreate as error:
        raise CannotRename(error.definition, error.cause, renaming) from error
    cursor.execute(f"ALTER DATABASE COLLATE {quoted(collation)}")
    cursor.execute(f"DROP DATABASE {quoted(old)}")


@contextmanager
def _carrying(what: object, renaming: Renaming) -> Iterator[None]:
    try:
        yield
    except Ambiguous as error:
        cause = f"It is not certain whether {renaming.old} means the database in: {error}"
        raise CannotRename(what, cause, renaming) from error
    except pymysql.Error as error:
        raise CannotRename(what, str(error.args[-1]), renaming) from error


def renamed(stored: list[Definition], renaming: Renaming) -> list[Definition]:
    """Returns the definitions with the new name in place of the old."""
    parsed = {each: each.parsed_sql for each in stored}
    names = {each: sql.identifiers for each, sql in parsed.items()}
    # A string can reach a PREPARE as an argument, as a function's result or in a user variable.
    running = {each for each, sql in parsed.items() if sql.runs_unknown_sql}
    while callers := {
        each
        for each in names.keys() - running
        if any(callee.name.lower() in names[each] for callee in running)
    }:
        running |= callers
    called = {name for each in running for name in names[each]}
    variables = {name for each in running for name in parsed[each].variables}
    found = []
    for each, sql in parsed.items():
        is_called = each.kind == "FUNCTION" and each.name.lower() in called
        near = each in running or is_called or bool(sql.variables & variables)
        with _carrying(each, renaming):
            found.append(replace(each, text=sql.rename_database(renaming, near_unknown_sql=near)))
    return found


def _opens(cursor: Cursor, database: str, view: str) -> bool:
    try:
        cursor.execute(
            "PREPARE opening FROM %s", [f"SELECT * FROM {quoted(database)}.{quoted(view)}"]
        )
    except pymysql.Error:
        return False
    return True


def _create_broken_views(cursor: Cursor, views: list[Definition], renaming: Renaming) -> None:
    """Makes views that select from something that is gone, so that they work once it is back.

    The server makes only a valid view, so each gets placeholders in the still empty database.
    """
    for number, view in enumerate(views):
        with _carrying(view, renaming):
            placeholders = _create_with_placeholders(cursor, view, renaming.new)
            # The next view may need a placeholder of this one's name.
            cursor.execute(f"RENAME TABLE {quoted(view.name)} TO `chandlery view {number}`")
            for each in placeholders:
                cursor.execute(f"DROP {each}")
    for number, view in enumerate(views):
        cursor.execute(f"RENAME TABLE `chandlery view {number}` TO {quoted(view.name)}")


def _create_with_placeholders(cursor: Cursor, view: Definition, database: str) -> set[str]:
    tokens = tokenize(view.text, view.sql_mode)
    names = {each.name.lower() for each in tokens if each.kind == "quoted" and each.name}
    columns = ", ".join(
        f"{quoted(each)} blob"
        for each in sorted(names)
        if len(each) <= 64 and each == each.rstrip()
    )
    made = set()
    while True:
        try:
            view.create(cursor)
        except pymysql.Error as error:
            missing = re.search(rf"(?s)(Table|FUNCTION) '?{database}\.{_MISSING}", error.args[-1])
            if missing is None:
                raise
            placeholder = f"{missing[1]} {quoted(missing[2])}"
            arguments = ", ".join(f"a{each} int" for each in range(int(missing[3] or 0)))
            if missing[1] == "Table":
                cursor.execute(f"CREATE {placeholder} ({columns})")
            else:
                cursor.execute(f"DROP FUNCTION IF EXISTS {quoted(missing[2])}")
                cursor.execute(f"CREATE {placeholder} ({arguments}) RETURNS int NO SQL RETURN 0")
            made.add(placeholder)
        else:
            return made
