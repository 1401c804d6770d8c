"""Keeps each database's privileges and extensions right, and finds its unlogged tables."""

import time
from dataclasses import dataclass

import psycopg

from chandlery.contract.kinds.service_status import UnloggedTables
from chandlery.contract.words import words
from chandlery.controller.families.postgresql import upkeep
from chandlery.controller.families.postgresql.local import logins
from chandlery.controller.families.postgresql.local.connection import connect
from chandlery.controller.families.postgresql.local.layout import Layout
from chandlery.controller.families.postgresql.local.sql import Primary

# A trigger grants on new tables at once. The scripts only repair, and read every table's entry.
_REPAIR_SECONDS = 60


@dataclass
class Upkeep:
    """What was last done for one engine. An engine that commits nothing is left alone."""

    unlogged_tables: UnloggedTables | None = None
    _repaired_data: tuple[str, str, int] | None = None
    _listed_snapshot: str = ""
    _repaired_snapshot: str = ""
    _next_repair_at: float = 0

    def run_if_due(self, layout: Layout, primary: Primary) -> str:
        """Returns why this data has never been brought up to date, or nothing."""
        data = layout.engine.configuration.data_id, primary.version, primary.port
        is_new = data != self._repaired_data
        try:
            if is_new or primary.snapshot != self._listed_snapshot:
                self.unlogged_tables = unlogged_tables(layout)
                _make_groups(layout)
                self._listed_snapshot = primary.snapshot
            due = (
                primary.snapshot != self._repaired_snapshot
                and time.monotonic() > self._next_repair_at
            )
            if is_new or due:
                self._next_repair_at = time.monotonic() + _REPAIR_SECONDS
                _repair(layout)
                self._repaired_data, self._repaired_snapshot = data, primary.snapshot
        except psycopg.Error as error:
            cause = words(error.diag.message_primary or "no connection")
            return f"Updating its privileges and extensions: {cause}." if is_new else ""
        return ""


def _databases(layout: Layout) -> list[str]:
    with connect(layout) as connection:
        return [name for (name,) in connection.execute(upkeep.DATABASES)]


def unlogged_tables(layout: Layout) -> UnloggedTables:
    found = []
    for database in _databases(layout):
        with connect(layout, dbname=database) as connection:
            found += [report for (report,) in connection.execute(upkeep.UNLOGGED_TABLES)]
    return upkeep.tables_in(found, layout.database)


def _make_groups(layout: Layout) -> None:
    with connect(layout) as connection:
        connection.execute("SET synchronous_commit = local")
        connection.execute(upkeep.MAKE_GROUPS)


def _repair(layout: Layout) -> None:
    for database in _databases(layout):
        with connect(layout, dbname=database) as connection:
            connection.execute("SET synchronous_commit = local")
            for script in upkeep.SCRIPTS:
                connection.execute(script)
    logins.leave_built_in_groups(layout)
