"""Renames a database. The servers have no statement for that."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import pymysql
from pymysql.cursors import Cursor

from chandlery.controller.families.mysql.restore import definitions
from chandlery.controller.families.mysql.restore.definitions import (
    MySqlRestoreError,
    ObjectDefinition,
    fetch_rows,
)
from chandlery.controller.families.mysql.restore.references import (
    AmbiguousReferenceError,
    DatabaseRename,
    ParsedSql,
)
from chandlery.controller.families.mysql.restore.tokens import quote_identifier, tokenize

_TABLES_QUERY = (
    "SELECT table_name FROM information_schema.tables"
    " WHERE table_schema = %s AND table_type <> 'VIEW'"
)
_SEQUENCE_DEFAULTS_QUERY = (
    "SELECT table_name, column_name, column_default FROM information_schema.columns"
    " WHERE table_schema = %s AND column_default LIKE '%%val(`%%' AND version() LIKE '%%MariaDB%%'"
)
_FOREIGN_KEYS_QUERY = (
    "SELECT constraint_name FROM information_schema.key_column_usage"
    " WHERE table_schema = %s AND referenced_table_schema = %s"
)
# The rest of the servers' message for a missing table or function, or one with too few arguments.
_MISSING_OBJECT_PATTERN = r"(.*?)(?:' doesn't exist| does not exist|; expected 0, got (\d+))"


class DatabaseRenameError(MySqlRestoreError):
    def __init__(self, subject: object, cause: str, renaming: DatabaseRename) -> None:
        # The remedy comes first, because a long message is cut.
        super().__init__(
            f"Restore with the source's database name, {renaming.old}: the {subject} cannot be"
            f" carried over to {renaming.new}. {cause}"
        )


def rename_database(cursor: Cursor, old: str, new: str, stored: list[ObjectDefinition]) -> None:
    """Moves the tables of `old` into the empty database `new`, and recreates `stored` there.

    `cursor` is the owner's, so nothing that a tenant wrote runs with more privileges than theirs.
    """
    query = "SELECT default_collation_name FROM information_schema.schemata WHERE schema_name = %s"
    [(collation,)] = fetch_rows(cursor, query, old)
    tables = [name for (name,) in fetch_rows(cursor, _TABLES_QUERY, old)]
    renaming = DatabaseRename(old, new, old in {*tables, *(item.name for item in stored)})
    rewritten = rewrite_definitions(stored, renaming)
    defaults = [
        (table, column, ParsedSql(default, "").rename_database(renaming), default)
        for table, column, default in fetch_rows(cursor, _SEQUENCE_DEFAULTS_QUERY, old)
    ]
    broken = [
        view
        for view in rewritten
        if view.kind == "VIEW" and not _is_valid_view(cursor, old, view.name)
    ]
    cursor.execute(f"USE {quote_identifier(new)}")
    _create_broken_views(cursor, broken, renaming)
    for item in stored:
        if item.kind == "TRIGGER":  # A table that has one cannot leave its database.
            cursor.execute(f"DROP TRIGGER {quote_identifier(old)}.{quote_identifier(item.name)}")
    for table in map(quote_identifier, tables):
        with _translate_errors(f"table {table}", renaming):
            cursor.execute(f"RENAME TABLE {quote_identifier(old)}.{table} TO {table}")
    for table, column, default, before in defaults:
        if default != before:
            name, field = quote_identifier(table), quote_identifier(column)
            with _translate_errors(f"default of {name}.{field}", renaming):
                cursor.execute("SET system_versioning_alter_history = KEEP")
                cursor.execute(f"ALTER TABLE {name} ALTER {field} SET DEFAULT ({default})")
    for (key,) in fetch_rows(cursor, _FOREIGN_KEYS_QUERY, new, old):
        subject = f"foreign key {quote_identifier(key)}"
        raise DatabaseRenameError(subject, "The key's parent table is gone.", renaming)
    try:
        definitions.create_all(cursor, [item for item in rewritten if item not in broken])
    except definitions.CreateDefinitionError as error:
        raise DatabaseRenameError(error.definition, error.cause, renaming) from error
    cursor.execute(f"ALTER DATABASE COLLATE {quote_identifier(collation)}")
    cursor.execute(f"DROP DATABASE {quote_identifier(old)}")


@contextmanager
def _translate_errors(subject: object, renaming: DatabaseRename) -> Iterator[None]:
    try:
        yield
    except AmbiguousReferenceError as error:
        cause = f"The name {renaming.old} may or may not mean the database in: {error}"
        raise DatabaseRenameError(subject, cause, renaming) from error
    except pymysql.Error as error:
        raise DatabaseRenameError(subject, str(error.args[-1]), renaming) from error


def rewrite_definitions(
    stored: list[ObjectDefinition], renaming: DatabaseRename
) -> list[ObjectDefinition]:
    """Returns the definitions with the new name in place of the old."""
    parsed = {item: item.parsed_sql for item in stored}
    names = {item: sql.identifiers for item, sql in parsed.items()}
    # A string can reach a PREPARE as an argument, as a function's result or in a user variable.
    running = {item for item, sql in parsed.items() if sql.runs_unknown_sql}
    while callers := {
        item
        for item in names.keys() - running
        if any(callee.name.lower() in names[item] for callee in running)
    }:
        running |= callers
    called = {name for item in running for name in names[item]}
    variables = {name for item in running for name in parsed[item].variables}
    rewritten = []
    for item, sql in parsed.items():
        is_called = item.kind == "FUNCTION" and item.name.lower() in called
        near = item in running or is_called or bool(sql.variables & variables)
        with _translate_errors(item, renaming):
            text = sql.rename_database(renaming, near_unknown_sql=near)
        rewritten.append(replace(item, text=text))
    return rewritten


def _is_valid_view(cursor: Cursor, database: str, view: str) -> bool:
    query = f"SELECT * FROM {quote_identifier(database)}.{quote_identifier(view)}"
    try:
        cursor.execute("PREPARE opening FROM %s", [query])
    except pymysql.Error:
        return False
    return True


def _create_broken_views(
    cursor: Cursor, views: list[ObjectDefinition], renaming: DatabaseRename
) -> None:
    """Creates views that select from a missing object, so that they work once it is back.

    The server creates only valid views, so each gets placeholders in the still empty database.
    """
    for number, view in enumerate(views):
        with _translate_errors(view, renaming):
            placeholders = _create_with_placeholders(cursor, view, renaming.new)
            # The next view may need a placeholder of this one's name.
            cursor.execute(
                f"RENAME TABLE {quote_identifier(view.name)} TO `chandlery view {number}`"
            )
            for placeholder in placeholders:
                cursor.execute(f"DROP {placeholder}")
    for number, view in enumerate(views):
        cursor.execute(f"RENAME TABLE `chandlery view {number}` TO {quote_identifier(view.name)}")


def _create_with_placeholders(cursor: Cursor, view: ObjectDefinition, database: str) -> set[str]:
    tokens = tokenize(view.text, view.sql_mode)
    names = {token.name.lower() for token in tokens if token.kind == "quoted" and token.name}
    columns = ", ".join(
        f"{quote_identifier(name)} blob"
        for name in sorted(names)
        if len(name) <= 64 and name == name.rstrip()
    )
    placeholders = set()
    while True:
        try:
            view.create(cursor)
        except pymysql.Error as error:
            missing = re.search(
                rf"(?s)(Table|FUNCTION) '?{database}\.{_MISSING_OBJECT_PATTERN}", error.args[-1]
            )
            if missing is None:
                raise
            placeholder = f"{missing[1]} {quote_identifier(missing[2])}"
            arguments = ", ".join(f"a{number} int" for number in range(int(missing[3] or 0)))
            if missing[1] == "Table":
                cursor.execute(f"CREATE {placeholder} ({columns})")
            else:
                cursor.execute(f"DROP FUNCTION IF EXISTS {quote_identifier(missing[2])}")
                cursor.execute(f"CREATE {placeholder} ({arguments}) RETURNS int NO SQL RETURN 0")
            placeholders.add(placeholder)
        else:
            return placeholders
