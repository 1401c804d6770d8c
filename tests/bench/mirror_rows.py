"""Inserts more rows than an API server is meant to hold directly into a stack's mirror."""

import sqlite3
from contextlib import closing


def multiply_mirror(stack, times):
    """Copies every service and operation under other names and UIDs."""
    suffixed = {"mirror_service": ("name", "display_name", "uid")}
    suffixed["mirror_operation"] = ("name", "uid", "service_name", "service_uid")
    path = stack.home / "console" / "console.sqlite3"
    with closing(sqlite3.connect(path, timeout=60)) as database:
        for table, changed in suffixed.items():
            columns = [row[1] for row in database.execute(f"PRAGMA table_info({table})")]
            values = {name: f'"{name}"' for name in columns if name != "id"}
            values |= {name: f"{name} || :suffix" for name in changed}
            values["manifest"] = (
                "json_set(manifest,"
                " '$.metadata.name', name || :suffix, '$.metadata.uid', uid || :suffix)"
            )
            copying = (
                f"INSERT INTO {table} ({', '.join(values)})"
                f" SELECT {', '.join(values.values())} FROM {table} WHERE id <= :last"
            )
            [(last,)] = database.execute(f"SELECT max(id) FROM {table}")
            for copy in range(1, times):
                with database:
                    database.execute(copying, {"suffix": f"-c{copy}", "last": last})
