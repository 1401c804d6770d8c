"""Every table's rows as INSERT statements. mysqldump would round each FLOAT to six digits."""

from collections import defaultdict
from collections.abc import Callable
from typing import IO, Any

from pymysql.cursors import Cursor, SSCursor

Columns = dict[str, list[tuple[str, str]]]
"""By table: each stored column's name and type."""

_STATEMENT_BYTES = 2**20
_SESSION = "SET time_zone = '+00:00', sql_mode = 'NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES'"
_AS_STORED = ("char", "text", "binary", "blob", "bit", "vector", "enum", "set")
_SHAPES = ("geometry", "point", "linestring", "polygon", "collection")
_COLUMNS = """
SELECT c.table_name, column_name, data_type FROM information_schema.columns c
WHERE c.table_schema = %(database)s AND coalesce(generation_expression, '') = ''
    AND BINARY c.table_name IN (SELECT BINARY table_name FROM information_schema.tables
        WHERE table_schema = %(database)s AND table_type IN ('BASE TABLE', 'SYSTEM VERSIONED'))
ORDER BY ordinal_position
"""


def quoted(name: str) -> str:
    return "`{}`".format(name.replace("`", "``"))


def hold_still(cursor: Cursor, database: str) -> Columns:
    """Until the connection closes, it reads one moment, and none of these tables can be altered."""
    cursor.connection.select_db(database)
    cursor.execute(f"{_SESSION}, net_write_timeout = 3600, wait_timeout = 86400")
    cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
    cursor.execute("START TRANSACTION WITH CONSISTENT SNAPSHOT")
    for table in _columns(cursor, database):
        cursor.execute(f"SELECT 1 FROM {quoted(table)} LIMIT 0")
    return _columns(cursor, database)


def _columns(cursor: Cursor, database: str) -> Columns:
    found: Columns = defaultdict(list)
    cursor.execute(_COLUMNS, {"database": database})
    for table, name, type_ in cursor.fetchall():
        found[table].append((name, type_))
    return found


def _selected(name: str, type_: str) -> str:
    """Not through CAST, which turns a large value into NULL."""
    return quoted(name) + (" + 0e0" if type_ == "float" else "")


def _literal(type_: str) -> Callable[[Any], str]:
    # Text keeps its own encoding. Numbers, times and JSON are read back from their spelling.
    prefix = "_binary" if type_.endswith((*_AS_STORED, *_SHAPES)) else "_utf8mb4"
    return lambda value: "NULL" if value is None else f"{prefix} X'{value.hex()}'"


def write(connection: Any, columns: Columns, file: IO[str]) -> None:
    file.write(f"{_SESSION}, foreign_key_checks = 0, autocommit = 1;\n")
    # Values arrive as the server has them, and nothing here interprets them.
    connection.query("SET character_set_results = binary")
    connection.decoders, connection.use_unicode = {}, False
    for table, stored in columns.items():
        names = ", ".join(quoted(name) for name, _ in stored)
        literals, size = [_literal(type_) for _, type_ in stored], 0
        with connection.cursor(SSCursor) as rows:
            rows.execute(
                f"SELECT {', '.join(_selected(*each) for each in stored)} FROM {quoted(table)}"
            )
            for row in rows:
                values = ",".join(spell(each) for spell, each in zip(literals, row, strict=True))
                opening = "," if size else f"INSERT INTO {quoted(table)} ({names}) VALUES "
                size += file.write(f"{opening}({values})\n")
                if size > _STATEMENT_BYTES:
                    file.write(";\n")
                    size = 0
        file.write(";\n" if size else "")
