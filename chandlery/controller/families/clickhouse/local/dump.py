"""Dumps the service's database as its owner, into a ZIP archive that is never stored.

The archive has `steps/`, with numbered statements and each INSERT's rows in the Native format, and
`load.sh`, which runs them in order. Text formats would change floating-point numbers.
"""

import re
import zipfile
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from graphlib import CycleError, TopologicalSorter
from io import RawIOBase
from itertools import count
from typing import Any
from uuid import uuid4

from chandlery.adapters.dump_transfer import DumpChunks
from chandlery.contract.kinds.service_status import DumpFormat
from chandlery.contract.quantities import parse_bytes
from chandlery.controller.families.clickhouse.client import ClickHouseClient, quote
from chandlery.controller.families.clickhouse.config_xml import render_xml
from chandlery.controller.families.clickhouse.local import config
from chandlery.controller.families.clickhouse.local.snapshots import stored_columns
from chandlery.controller.families.shared.scripts import read_script
from chandlery.controller.planes.interface import DriverError
from chandlery.controller.planes.local.dump_process import stream_output
from chandlery.controller.planes.local.layout import EngineLayout
from chandlery.controller.planes.local.server import Command, require_program

DUMP_FORMAT = DumpFormat(
    title="a ZIP archive of its schema and rows",
    extension="zip",
    load_command="unzip FILE && sh load.sh --host HOST",
)
_INNER_PREFIX = ".inner."
_NAME = r"`(?:[^`\\]|\\.)*`|\w+"
_STORING_ENGINES = re.compile(r"\w*MergeTree|\w*Log|Memory|File|Join|EmbeddedRocksDB")
# Which of their rows survives a merge depends on the order in which the rows were inserted.
_ORDERED_ENGINES = ("ReplacingMergeTree", "CollapsingMergeTree")


@dataclass(frozen=True)
class _Table:
    name: str
    engine: str
    statement: str

    @property
    def stores_rows(self) -> bool:
        if self.engine == "MaterializedView":
            head = rf"CREATE MATERIALIZED VIEW (?:{_NAME})\.(?:{_NAME}) TO "
            return not re.match(head, self.statement)
        if self.engine == "Buffer":
            return "ENGINE = Buffer('', ''," in self.statement
        return bool(_STORING_ENGINES.fullmatch(self.engine))


class _Pipe(RawIOBase):
    """Collects what the archive writes, until it is taken."""

    def __init__(self) -> None:
        self._written = bytearray()

    def write(self, data: Any) -> int:
        self._written += data
        return len(data)

    def take(self) -> bytes:
        taken, self._written = bytes(self._written), bytearray()
        return taken


def stream_archive(layout: EngineLayout, owner: ClickHouseClient) -> DumpChunks:
    tables = _list_tables(owner, layout.database)
    pipe, steps = _Pipe(), (f"steps/{number:06}" for number in count())
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:

        def add_statement(statement: str) -> str:
            step = next(steps)
            archive.writestr(f"{step}.sql", statement.encode("utf-8", "surrogateescape"))
            return step

        archive.writestr("load.sh", read_script(__package__, "load_dump.sh"))
        add_statement(f"CREATE DATABASE IF NOT EXISTS {quote(layout.database)}")
        # Each table is filled before a view on it exists, which would get its rows a second time.
        for table in _in_creation_order(tables, layout.database):
            add_statement(table.statement)
            if table.stores_rows:
                source = tables.get(_INNER_PREFIX + table.name, table)
                columns = stored_columns(owner, layout.database, source.name)
                target = f"{quote(layout.database)}.{quote(table.name)}"
                step = add_statement(f"INSERT INTO {target} ({columns}) FORMAT Native")
                with (
                    archive.open(f"{step}.native", "w", force_zip64=True) as file,
                    closing(_stream_rows(layout, owner, source, columns)) as rows,
                ):
                    for chunk in rows:
                        file.write(chunk)
                        yield pipe.take()
        if omitted := "".join(_describe_omissions(tables)):
            archive.writestr("omitted.txt", omitted)
    yield pipe.take()


def _list_tables(owner: ClickHouseClient, database: str) -> dict[str, _Table]:
    rows = owner.fetch_rows(
        # In hexadecimal, since a statement's strings may hold any bytes.
        "SELECT name, engine, hex(create_table_query) FROM system.tables"
        " WHERE database = {} ORDER BY name".format(quote(database, "'"))
    )
    return {
        name: _Table(name, engine, bytes.fromhex(statement).decode("utf-8", "surrogateescape"))
        for name, engine, statement in rows
    }


def _in_creation_order(tables: dict[str, _Table], database: str) -> list[_Table]:
    """Puts each table after those that it names. A view creates its own inner table."""
    own = {name: table for name, table in tables.items() if not name.startswith(".inner")}
    prefix = f"(?:{re.escape(database)}|{re.escape(quote(database))})"
    reference = re.compile(
        rf"joinGet\('{prefix}\.(\w+)'|'(?:[^'\\]|\\.)*'|(?<![\w.]){prefix}\.({_NAME})|{_NAME}"
    )

    def list_references(table: _Table) -> Iterator[str]:
        for match in reference.finditer(table.statement):
            spelled = (match[1] or match[2] or "").removeprefix("`").removesuffix("`")
            name = re.sub(r"\\(.)", r"\1", spelled).removeprefix(_INNER_PREFIX)
            if name in own and name != table.name:
                yield name

    graph = {name: list(list_references(table)) for name, table in own.items()}
    try:
        return [own[name] for name in TopologicalSorter(graph).static_order()]
    except CycleError as error:
        names = ", ".join(error.args[1][1:])
        raise DriverError(f"These refer to each other, so none can be created: {names}.") from error


def _describe_omissions(tables: dict[str, _Table]) -> Iterator[str]:
    for table in tables.values():
        if table.engine == "Set":
            yield f"{quote(table.name)} is empty: ClickHouse cannot read the rows of a Set table.\n"
        elif table.engine == "Buffer" and not table.stores_rows:
            yield f"Rows that {quote(table.name)} had not yet flushed to its table are missing.\n"


def _stream_rows(
    layout: EngineLayout, owner: ClickHouseClient, table: _Table, columns: str
) -> DumpChunks:
    """Reads over the native protocol. Over HTTP, an error halfway would pass for more rows."""
    query = f"SELECT {columns} FROM {quote(layout.database)}.{quote(table.name)}"
    if table.engine.endswith(_ORDERED_ENGINES):
        query += " ORDER BY _part_index, rowNumberInAllBlocks()"
    client_config = {
        "password": owner.password,
        "openSSL": {"client": {"caConfig": layout.config_folder / "ca.crt"}},
    }
    query_id, memory = str(uuid4()), parse_bytes(layout.engine.configuration.memory)
    command: Command = [
        require_program("clickhouse-client"),
        f"--config-file={layout.write_config('dump.xml', render_xml('config', client_config))}",
        *("--secure", f"--host={owner.host}", f"--user={owner.username}"),
        f"--port={layout.port(config.SERVER_NATIVE_PORT_NAME)}",
        f"--database={layout.database}",
        # The limits that a tenant sets for queries are not meant for reading a whole table.
        *("--max_execution_time=0", "--max_result_rows=0"),
        *("--max_threads=1", f"--max_bytes_before_external_sort={memory // 16}"),
        *("--max_block_size=8192", f"--query_id={query_id}", f"--query={query} FORMAT Native"),
    ]
    try:
        yield from stream_output(layout, command)
    except DriverError as error:
        raise DriverError(f"The table {table.name} cannot be read: {error}") from error
    except GeneratorExit:
        # The server would go on with a query whose client has gone.
        with suppress(DriverError):
            replace(owner, timeout=3).execute(f"KILL QUERY WHERE query_id = '{query_id}'")
        raise
