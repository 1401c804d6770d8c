"""A backup: each table's statement, and its rows in the Native format."""

import json
import re
from pathlib import Path

from contract.meta import Json
from runtime.families.clickhouse.client import Client, quoted
from runtime.families.shared.server import Unreachable
from runtime.planes.interface import DriverError

_SCHEMA = "schema.json"
_HOLDS_ROWS = re.compile(r".*MergeTree|.*Log|Memory|File|Set|Join")
_NAME = r"(?:`(?:[^`\\]|\\.)*`|\w+)"
_FEEDS_ANOTHER = re.compile(rf"CREATE MATERIALIZED VIEW {_NAME}\.{_NAME} TO ")


def dump(admin: Client, database: str, folder: Path) -> None:
    where = "WHERE database = {}".format(quoted(database, "'"))
    columns = admin.rows(
        f"SELECT table, name FROM system.columns {where} AND default_kind != 'ALIAS'"
    )
    listed = admin.rows(f"SELECT name, engine, create_table_query FROM system.tables {where}")
    for name, engine, statement in listed:
        try:
            _prepare(admin, f"{quoted(database)}.{quoted(name)}", engine, statement)
        except DriverError as error:
            raise DriverError(f"{name} is broken, and could not be restored: {error}") from error
    tables: list[Json] = []
    # A materialized view makes its own inner table, and is read and filled in its place.
    for name, engine, statement in (each for each in listed if not each[0].startswith(".inner")):
        table: Json = {"name": name, "statement": statement, "view": engine == "MaterializedView"}
        if _HOLDS_ROWS.fullmatch(engine) or (table["view"] and not _FEEDS_ANOTHER.match(statement)):
            table["file"] = f"{len(tables)}.native"
            table["columns"] = ", ".join(quoted(column) for of, column in columns if of == name)
            query = (
                f"SELECT {table['columns']} FROM {quoted(database)}.{quoted(name)} FORMAT Native"
            )
            with (folder / table["file"]).open("wb") as file:
                try:
                    admin.run(query, into=file)
                except DriverError as error:
                    raise DriverError(f"The table {name} cannot be read: {error}") from error
        tables.append(table)
    (folder / _SCHEMA).write_text(json.dumps({"database": database, "tables": tables}), "utf-8")


def _prepare(admin: Client, table: str, engine: str, statement: str) -> None:
    if engine == "Buffer":
        admin.run(f"OPTIMIZE TABLE {table}")  # Hands its rows on to its table.
    elif engine in ("View", "MaterializedView"):
        admin.run(f"SELECT * FROM {table} LIMIT 0")
        if query := statement.partition(" AS SELECT ")[2]:
            admin.run(f"DESCRIBE TABLE (SELECT {query})")


def load(admin: Client, owner: Client, database: str, backup: Path) -> None:
    """Each table is filled before any view on it exists, or the view would take its rows twice."""
    schema = json.loads((backup / _SCHEMA).read_bytes())
    waiting: list[Json] = sorted(schema["tables"], key=lambda each: each["view"])
    types = admin.rows(
        "SELECT name FROM system.settings WHERE name LIKE 'allow_experimental_%_type'"
    )
    allowed: Json = {name: "1" for (name,) in types}
    while waiting:
        failures = {}
        for table in waiting:
            try:
                owner.run(_moved(table["statement"], schema["database"], database), **allowed)
            except Unreachable:
                raise
            except DriverError as error:  # What it rests on may come later.
                failures[table["name"]] = error
                continue
            if "file" in table and (file := backup / table["file"]).stat().st_size:
                target = f"{quoted(database)}.{quoted(table['name'])} ({table['columns']})"
                with file.open("rb") as rows:
                    admin.run(
                        f"INSERT INTO {target} FORMAT Native",
                        data=rows,
                        insert_allow_materialized_columns="1",
                    )
        if len(failures) == len(waiting):
            name, cause = failures.popitem()
            raise DriverError(f"The table {name} cannot be made: {cause}")
        waiting = [each for each in waiting if each["name"] in failures]


def _moved(statement: str, old: str, new: str) -> str:
    """Into another database. Strings and quoted names are left as they are."""
    tokens = (
        rf"(?P<engine>ENGINE = (?:Merge|Buffer)\()(?P<mark>['`]?){old}(?P=mark),"
        rf"|(?<![\w.])(?P<tick>`?){old}(?P=tick)\."
        r"|'(?:[^'\\]|\\.)*'|`(?:[^`\\]|\\.)*`"
    )

    def renamed(found: re.Match[str]) -> str:
        if found["engine"]:
            return f"{found['engine']}'{new}',"
        return found[0] if found["tick"] is None else f"{quoted(new)}."

    return re.sub(tokens, renamed, statement)
