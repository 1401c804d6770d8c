"""Loads a backup of the first release: each table's statement, and its Native rows."""

import json
from pathlib import Path

from chandlery.contract.meta import Json
from chandlery.controller.families.clickhouse.client import ClickHouseClient, quote
from chandlery.controller.families.clickhouse.local.rename import rename_database
from chandlery.controller.planes.interface import DriverError, ServerUnreachableError

_SCHEMA_FILE = "schema.json"


def load(admin: ClickHouseClient, owner: ClickHouseClient, database: str, backup: Path) -> None:
    """Fills each table before creating views on it, which would otherwise get its rows twice."""
    schema = json.loads((backup / _SCHEMA_FILE).read_bytes())
    waiting: list[Json] = sorted(schema["tables"], key=lambda entry: entry["view"])
    types = admin.fetch_rows(
        "SELECT name FROM system.settings WHERE name LIKE 'allow_experimental_%_type'"
    )
    allowed: Json = {name: "1" for (name,) in types}
    while waiting:
        failures = {}
        for table in waiting:
            try:
                owner.execute(
                    rename_database(table["statement"], schema["database"], database), **allowed
                )
            except ServerUnreachableError:
                raise
            except DriverError as error:  # What it rests on may come later.
                failures[table["name"]] = error
                continue
            if "file" in table and (file := backup / table["file"]).stat().st_size:
                target = f"{quote(database)}.{quote(table['name'])} ({table['columns']})"
                with file.open("rb") as rows:
                    admin.execute(
                        f"INSERT INTO {target} FORMAT Native",
                        data=rows,
                        insert_allow_materialized_columns="1",
                    )
        if len(failures) == len(waiting):
            name, cause = failures.popitem()
            raise DriverError(f"The table {name} cannot be made: {cause}")
        waiting = [entry for entry in waiting if entry["name"] in failures]
