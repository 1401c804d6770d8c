"""Gets the rows of MEMORY tables into a clone, which copies only InnoDB's."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import pymysql
from pymysql.cursors import Cursor

from chandlery.controller.families.mysql.restore.takeover import (
    MEMORY_COPY_DATABASE,
    list_memory_tables,
    stored_columns,
)
from chandlery.controller.families.mysql.restore.tokens import quote_identifier


@contextmanager
def copy_to_innodb(cursor: Cursor, database: str) -> Iterator[None]:
    """Keeps an InnoDB copy of each MEMORY table until the block ends."""
    cursor.execute(f"DROP DATABASE IF EXISTS {MEMORY_COPY_DATABASE}")
    cursor.execute("SET sql_mode = 'ALLOW_INVALID_DATES'")
    try:
        for table in list_memory_tables(cursor, database):
            cursor.execute(f"CREATE DATABASE IF NOT EXISTS {MEMORY_COPY_DATABASE}")
            cursor.execute(
                f"CREATE TABLE {MEMORY_COPY_DATABASE}.{quote_identifier(table)} ENGINE = InnoDB"
                f" AS SELECT {stored_columns(cursor, database, table)}"
                f" FROM {quote_identifier(database)}.{quote_identifier(table)}"
            )
        yield
    finally:
        # If the connection is lost, that is the error to report. The next backup drops the copies.
        with suppress(pymysql.Error):
            cursor.execute(f"DROP DATABASE IF EXISTS {MEMORY_COPY_DATABASE}")
