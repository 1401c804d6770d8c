"""Keeps a restored cluster's events from running on every member."""

from collections.abc import Collection

from pymysql.cursors import Cursor

from chandlery.controller.families.mysql.restore.definitions import RESET_SESSION_SQL, fetch_rows
from chandlery.controller.families.mysql.restore.tokens import quote_identifier

POSTPONED_TABLE = "_chandlery.postponed"
"""Statements that the logins Job runs on the primary, once every member has the data."""
CREATE_POSTPONED_TABLE_SQL = (
    f"CREATE TABLE IF NOT EXISTS {POSTPONED_TABLE} (id serial PRIMARY KEY, statement blob)"
)


def postpone(admin: Cursor, database: str, owner: str, enabled: Collection[str]) -> None:
    """Disables the events that should run, and records how to enable them.

    Other members begin with a copy of these files, and would each run an enabled event.
    `enabled` names those that ran on any member of the source.
    """
    for statement in ("DROP DATABASE IF EXISTS _chandlery", "CREATE DATABASE _chandlery"):
        admin.execute(statement)
    admin.execute(CREATE_POSTPONED_TABLE_SQL)
    query = (
        "SELECT event_name, status, sql_mode, collation_connection"
        " FROM information_schema.events WHERE event_schema = %s"
    )
    for name, status, sql_mode, collation in fetch_rows(admin, query, database):
        if status == "ENABLED" or name in enabled:
            # ALTER EVENT gives the event the session's settings, and by default its user.
            setting = f"SET collation_connection = '{collation}', sql_mode = '{sql_mode}'"
            alter = (
                f"ALTER DEFINER = {quote_identifier(owner)}"
                f" EVENT {quote_identifier(database)}.{quote_identifier(name)}"
            )
            for statement in (setting, f"{alter} DISABLE", RESET_SESSION_SQL):
                admin.execute(statement)
            admin.execute(
                f"INSERT INTO {POSTPONED_TABLE} (statement) VALUES (%s)",
                [f"{setting}; {alter} ENABLE;"],
            )
