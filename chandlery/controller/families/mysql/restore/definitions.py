"""Reads and recreates the views, routines, triggers and events of a database."""

from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import pymysql
from pymysql.constants import ER
from pymysql.cursors import Cursor

from chandlery.controller.families.mysql.restore.references import ParsedSql
from chandlery.controller.families.mysql.restore.tokens import quote_identifier

RESET_SESSION_SQL = "SET NAMES utf8mb4, sql_mode = 'NO_ENGINE_SUBSTITUTION', time_zone = '+00:00'"
# In these character sets the second byte of a character can look like a backslash or a backtick.
_CODECS = {"big5": "big5", "cp932": "cp932", "sjis": "cp932", "gbk": "gbk", "gb18030": "gb18030"}
# In the order in which they can be made again. Each gives the kind, name, definer and time, and
# then any text that the server itself puts into the head of the CREATE statement.
_LIST_QUERIES = (
    "SELECT routine_type, routine_name, definer, unix_timestamp(last_altered), dtd_identifier,"
    " routine_comment FROM information_schema.routines WHERE routine_schema = %s ORDER BY 1",
    "SELECT 'VIEW', table_name, definer, NULL FROM information_schema.views"
    " WHERE table_schema = %s",
    "SELECT 'TRIGGER', trigger_name, definer, NULL, event_object_table"
    " FROM information_schema.triggers WHERE trigger_schema = %s ORDER BY action_order",
    "SELECT 'EVENT', event_name, definer, unix_timestamp(created), event_comment"
    " FROM information_schema.events WHERE event_schema = %s",
)


@dataclass(frozen=True)
class ObjectDefinition:
    """A CREATE statement, with the session settings under which it was first run."""

    kind: str
    name: str
    definer: str
    text: str
    sql_mode: str
    time_zone: str
    character_set: str
    collation: str
    database_collation: str | None
    timestamp: Decimal | int | None

    def __str__(self) -> str:
        return f"{self.kind.lower()} {quote_identifier(self.name)}"

    @property
    def parsed_sql(self) -> ParsedSql:
        return ParsedSql(self.text, self.sql_mode)

    def create(self, cursor: Cursor) -> None:
        """Creates the object in the session's database, with the session's user as its definer."""
        if self.database_collation:
            cursor.execute(f"ALTER DATABASE COLLATE {quote_identifier(self.database_collation)}")
        # The server would drop a new event whose time has passed since the backup.
        cursor.execute(
            "SET timestamp = %s, time_zone = %s, character_set_client = %s,"
            " collation_connection = %s, sql_mode = %s",
            [
                self.timestamp or 0,
                self.time_zone,
                self.character_set,
                self.collation,
                self.sql_mode,
            ],
        )
        try:
            statement: Any = self.text.encode(_codec(self.character_set), "surrogateescape")
            cursor.execute(statement)
        finally:
            cursor.execute(f"{RESET_SESSION_SQL}, timestamp = DEFAULT")


def fetch_rows(cursor: Cursor, query: str, *values: object) -> list[tuple[Any, ...]]:
    cursor.execute(query, values or None)
    return list(cursor.fetchall())


def fetch_raw_rows(cursor: Cursor, query: str) -> list[dict[str, Any]]:
    """Returns each row by its columns' names in lowercase, with text as unconverted bytes."""
    connection: Any = cursor.connection
    cursor.execute("SET character_set_results = binary")
    connection.use_unicode = False
    try:
        rows = fetch_rows(cursor, query)
        names = [column[0].lower() for column in cursor.description]
    finally:
        connection.use_unicode = True
        cursor.execute(RESET_SESSION_SQL)
    return [dict(zip(names, row, strict=True)) for row in rows]


class MySqlRestoreError(Exception):
    """A restore failed. The message is written for the tenant."""


class CreateDefinitionError(MySqlRestoreError):
    def __init__(self, definition: ObjectDefinition, error: pymysql.Error) -> None:
        super().__init__(f"The {definition} cannot be recreated: {error.args[-1]}")
        self.definition, self.cause = definition, str(error.args[-1])


def create_all(cursor: Cursor, pending: list[ObjectDefinition]) -> None:
    """Creates the objects, and retries a view until the views that it selects from exist."""
    while pending:
        postponed = {}
        for definition in pending:
            try:
                definition.create(cursor)
            except pymysql.Error as error:
                if definition.kind != "VIEW" or error.args[0] != ER.NO_SUCH_TABLE:
                    raise CreateDefinitionError(definition, error) from error
                postponed[definition] = error
        if len(postponed) == len(pending):
            raise CreateDefinitionError(*postponed.popitem())
        pending = list(postponed)


def read_all(cursor: Cursor, database: str) -> list[ObjectDefinition]:
    cursor.execute(f"USE {quote_identifier(database)}")
    rows = [row for query in _LIST_QUERIES for row in fetch_rows(cursor, query, database)]
    return [_read_one(cursor, *row) for row in rows]


def _read_one(
    cursor: Cursor,
    kind: str,
    name: str,
    definer: str,
    timestamp: Decimal | None,
    *head: str | bytes | None,
) -> ObjectDefinition:
    # The statement must arrive in the bytes that it was written in.
    [row] = fetch_raw_rows(cursor, f"SHOW CREATE {kind} {quote_identifier(name)}")
    character_set = row["character_set_client"].decode()
    statement = row.get("sql original statement") or row[f"create {kind.lower()}"]
    # The server writes its own parts in UTF-8, whatever the character set of the rest.
    for part in filter(None, (name, *head)):
        utf8 = part.encode() if isinstance(part, str) else part
        if not utf8.isascii():
            query = (
                f"SELECT hex(CONVERT(_utf8mb4 X'{utf8.hex()}'"
                f" USING {quote_identifier(character_set)}))"
            )
            [(converted,)] = fetch_rows(cursor, query)
            statement = statement.replace(utf8, bytes.fromhex(converted), 1)
    definition = ObjectDefinition(
        kind,
        name,
        definer,
        statement.decode(_codec(character_set), "surrogateescape"),
        row.get("sql_mode", b"").decode(),
        row.get("time_zone", b"+00:00").decode(),
        character_set,
        row["collation_connection"].decode(),
        row.get("database collation", b"").decode() or None,
        timestamp,
    )
    return replace(definition, text=definition.parsed_sql.without_definer())


def _codec(character_set: str) -> str:
    return _CODECS.get(character_set, "utf-8")
