"""Repairs each database's privileges and extensions, and lists its unlogged tables."""

import time
from dataclasses import dataclass

import psycopg

from chandlery.contract.kinds.service_status import UnloggedTables
from chandlery.contract.text import sanitize_text
from chandlery.controller.families.postgresql import maintenance_sql
from chandlery.controller.families.postgresql.local import logins
from chandlery.controller.families.postgresql.local.connection import connect
from chandlery.controller.families.postgresql.local.layout import PostgresqlLayout
from chandlery.controller.families.postgresql.local.sql import PrimaryState

# A trigger grants on new tables at once. The scripts only repair, and read every table's entry.
_REPAIR_INTERVAL_SECONDS = 60


@dataclass
class DatabaseMaintenance:
    """Tracks one engine's last maintenance, so that an engine that commits nothing is skipped."""

    unlogged_tables: UnloggedTables | None = None
    _repaired_data: tuple[str, str, int] | None = None
    _listed_snapshot: str = ""
    _repaired_snapshot: str = ""
    _next_repair_at: float = 0

    def run_if_due(self, layout: PostgresqlLayout, primary: PrimaryState) -> str:
        """Runs what is due. Returns a message if this data's first repair failed, or else ""."""
        data = layout.engine.configuration.data_id, primary.version, primary.port
        is_new = data != self._repaired_data
        try:
            if is_new or primary.snapshot != self._listed_snapshot:
                self.unlogged_tables = list_unlogged_tables(layout)
                _create_groups(layout)
                self._listed_snapshot = primary.snapshot
            due = (
                primary.snapshot != self._repaired_snapshot
                and time.monotonic() > self._next_repair_at
            )
            if is_new or due:
                self._next_repair_at = time.monotonic() + _REPAIR_INTERVAL_SECONDS
                _repair(layout)
                self._repaired_data, self._repaired_snapshot = data, primary.snapshot
        except psycopg.Error as error:
            cause = sanitize_text(error.diag.message_primary or "no connection")
            return f"Updating privileges and extensions: {cause}." if is_new else ""
        return ""


def _list_databases(layout: PostgresqlLayout) -> list[str]:
    with connect(layout) as connection:
        return [name for (name,) in connection.execute(maintenance_sql.LIST_DATABASES)]


def list_unlogged_tables(layout: PostgresqlLayout) -> UnloggedTables:
    reports = []
    for database in _list_databases(layout):
        with connect(layout, dbname=database) as connection:
            reports += [
                report for (report,) in connection.execute(maintenance_sql.LIST_UNLOGGED_TABLES)
            ]
    return maintenance_sql.merge_unlogged_tables(reports, layout.database)


def _create_groups(layout: PostgresqlLayout) -> None:
    with connect(layout) as connection:
        connection.execute("SET synchronous_commit = local")
        connection.execute(maintenance_sql.CREATE_GROUPS)


def _repair(layout: PostgresqlLayout) -> None:
    for database in _list_databases(layout):
        with connect(layout, dbname=database) as connection:
            connection.execute("SET synchronous_commit = local")
            for script in maintenance_sql.REPAIR_SCRIPTS:
                connection.execute(script)
    logins.leave_built_in_groups(layout)
