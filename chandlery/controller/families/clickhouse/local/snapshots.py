"""A backup of an Ordinary database: its frozen parts and its other files, in one tar archive.

Tables are first captured as hard links, which takes moments, and only then copied. The archive has
`metadata/<table>.sql` and `data/<table>/` as the server does, and `memory/<table>` with the rows of
each table that has no files.
"""

import json
import os
import re
import shutil
import tarfile
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from filelock import FileLock

from chandlery.adapters.files import make_folder
from chandlery.controller.families.clickhouse.client import ClickHouseClient, quote
from chandlery.controller.planes.interface import DriverError, ServerUnreachableError
from chandlery.controller.planes.local.layout import EngineLayout
from chandlery.controller.planes.local.plane import remove_tree

ARCHIVE_FILE = "database.tar"
FREEZE_NAME = "chandlery_backup"
_MAX_ATTEMPTS = 10
_BUFFER_TARGET = re.compile(r"Buffer\([^,]*, (?:'((?:[^'\\]|\\.)*)'|`((?:[^`\\]|\\.)*)`|(\w+)),")


def write_snapshot(admin: ClickHouseClient, layout: EngineLayout, folder: Path) -> None:
    with FileLock(layout.root / "snapshot.lock", mode=0o600):
        snapshot = _Snapshot(admin, layout)
        snapshot.clean_up()  # A job that was killed leaves its links behind.
        try:
            snapshot.capture()
            snapshot.write_archive(folder / ARCHIVE_FILE)
        finally:
            snapshot.clean_up()


class _Snapshot:
    """A snapshot in progress. Its methods take table names as they are spelled in file names."""

    def __init__(self, admin: ClickHouseClient, layout: EngineLayout) -> None:
        self._admin, self._database = admin, layout.database
        self._metadata_dir = layout.data_folder() / "metadata" / layout.database
        self._data_dir = layout.data_folder() / "data" / layout.database
        self._frozen_dir = layout.data_folder() / "shadow" / FREEZE_NAME
        self._staging_dir = layout.member_folder(1) / "snapshot"
        self._file_sizes: dict[str, dict[Path, int]] = {}
        """By table: how much belongs to the snapshot of each file that the server appends to."""

    def clean_up(self) -> None:
        remove_tree(self._frozen_dir)
        remove_tree(self._staging_dir)

    def capture(self) -> None:
        """Captures every table, and again any that was altered, renamed or created meanwhile."""
        make_folder(self._staging_dir)
        self._flush_buffers()
        first, failure = self._table_versions(), ""
        captured: dict[str, tuple[int, int]] = {}
        for _ in range(_MAX_ATTEMPTS):
            current = self._table_versions()
            if current == captured:
                return
            for table in [name for name in captured if captured[name] != current.get(name)]:
                del captured[table]
                remove_tree(self._staging_dir / table)
            for table in sorted(current.keys() - captured.keys()):
                try:
                    self._capture_table(table)
                    if self._table_version(table) != current[table]:
                        raise DriverError("The table keeps being altered.")
                    captured[table] = current[table]
                except ServerUnreachableError:
                    raise
                except (DriverError, OSError) as error:
                    failure = f"The table {unquote(table)} cannot be backed up: {error}"
                    remove_tree(self._staging_dir / table)
        # Tables that come and go all the time are no reason to fail.
        inodes = {inode for inode, _ in first.values()}
        for table, (inode, _) in self._table_versions().items():
            if table not in captured and (table in first or inode in inodes):
                raise DriverError(failure or f"The table {unquote(table)} keeps being replaced.")

    def write_archive(self, target: Path) -> None:
        # Reading a link as a file keeps the archive free of links between its members.
        with tarfile.open(target, "w", dereference=True) as tar:
            for table in sorted(self._staging_dir.iterdir()):
                for path in sorted(table.rglob("*")):
                    member = tar.gettarinfo(path, str(path.relative_to(table)))
                    if member.isdir():
                        tar.addfile(member)
                        continue
                    member.size = self._file_sizes[table.name].get(path, member.size)
                    with path.open("rb") as file:
                        tar.addfile(member, file)

    def _table_versions(self) -> dict[str, tuple[int, int]]:
        versions = {
            file.stem: self._table_version(file.stem) for file in self._metadata_dir.glob("*.sql")
        }
        return {table: version for table, version in versions.items() if version}

    def _table_version(self, table: str) -> tuple[int, int] | None:
        with suppress(FileNotFoundError):
            status = (self._metadata_dir / f"{table}.sql").stat()
            return status.st_ino, status.st_mtime_ns
        return None

    def _sql_name(self, table: str) -> str:
        return f"{quote(self._database)}.{quote(unquote(table))}"

    def _query_tables(self, condition: str) -> list[list[str]]:
        return self._admin.fetch_rows(
            "SELECT name, engine, engine_full FROM system.tables WHERE database = {} AND {}".format(
                quote(self._database, "'"), condition
            )
        )

    def _flush_buffers(self) -> None:
        buffers = self._query_tables("engine = 'Buffer'")
        # One may lead into another, so there are as many rounds as buffers.
        for name, _, definition in buffers * len(buffers):
            if self._has_target(definition):
                self._admin.execute(f"OPTIMIZE TABLE {quote(self._database)}.{quote(name)}")

    def _has_target(self, buffer: str) -> bool:
        """Checks that a Buffer table has a target. Flushing one without would discard its rows."""
        if not (match := _BUFFER_TARGET.match(buffer)):
            return True  # An expression names its table.
        table = re.sub(r"\\(.)", r"\1", "".join(match.groups("")))
        return bool(self._query_tables("name = {}".format(quote(table, "'"))))

    def _capture_table(self, table: str) -> None:
        staging, source = self._staging_dir / table, self._data_dir / table
        target, self._file_sizes[table] = staging / "data" / table, {}
        statement = (self._metadata_dir / f"{table}.sql").read_bytes()
        rows = self._query_tables("name = {}".format(quote(unquote(table), "'")))
        if not rows:
            raise DriverError("The server has not loaded it.")
        [(_, engine, definition)] = rows
        if engine.endswith("MergeTree"):
            self._freeze(table, source, target)
        elif engine in ("Log", "TinyLog", "StripeLog"):
            self._file_sizes[table] = _link_log_table(source, target)
        elif engine in ("Set", "Join"):
            _concatenate_inserts(source, target)
        elif engine == "File":
            self._link_file_table(table, source, target)
            # It may name another table's file by its whole path.
            statement = statement.replace(f", '{self._data_dir}/".encode(), b", '")
        elif engine == "Memory" or definition.startswith("Buffer('', '',"):
            self._dump_rows(table, make_folder(staging / "memory") / table)
        (make_folder(staging / "metadata") / f"{table}.sql").write_bytes(statement)

    def _freeze(self, table: str, source: Path, target: Path) -> None:
        """Freezes a table. Parts keep their names, which encode insert order and mutations."""
        remove_tree(self._frozen_dir)
        earlier = set(source.glob("mutation_*.txt"))
        self._admin.execute(f"ALTER TABLE {self._sql_name(table)} FREEZE WITH NAME '{FREEZE_NAME}'")
        make_folder(target)
        newest = 0
        for part in (self._frozen_dir / "data" / self._database / table).glob("*"):
            newest = max(newest, _newest_block(part.name))
            part.rename(target / part.name)
        for mutation in source.glob("mutation_*.txt"):
            if mutation in earlier or int(mutation.stem.partition("_")[2]) <= newest:
                os.link(mutation, target / mutation.name)
        shutil.copy(source / "format_version.txt", target)
        shutil.copytree(source / "detached", target / "detached", copy_function=os.link)

    def _link_file_table(self, table: str, source: Path, target: Path) -> None:
        make_folder(target)
        for file in source.glob("data.*"):
            os.link(file, link := target / file.name)
            size = self._file_sizes[table][link] = _file_size(link)
            with suppress(DriverError):  # A read waits for an insert. Its answer does not matter.
                self._admin.execute(f"SELECT 1 FROM {self._sql_name(table)} LIMIT 1")
            if _file_size(link) != size:
                raise DriverError("The table is written to continuously.")

    def _dump_rows(self, table: str, file: Path) -> None:
        columns = stored_columns(self._admin, self._database, unquote(table))
        with file.open("wb") as rows:
            query = f"SELECT {columns} FROM {self._sql_name(table)} FORMAT Native"
            self._admin.execute(query, output=rows, max_threads="1")


def stored_columns(admin: ClickHouseClient, database: str, table: str) -> str:
    """Returns the list of a table's columns, with the MATERIALIZED ones that `*` leaves out."""
    where = "database = {} AND table = {}".format(quote(database, "'"), quote(table, "'"))
    names = admin.fetch_rows(
        f"SELECT name FROM system.columns WHERE {where} AND default_kind != 'ALIAS'"
    )
    return ", ".join(quote(name) for (name,) in names)


def _file_size(file: Path) -> int:
    return file.stat().st_size


def _newest_block(part: str) -> int:
    """Returns the number of a part's last insert or mutation.

    It is named `partition_first_last_level[_mutation]`, or in the old syntax with two dates first.
    """
    fields = part.split("_")
    if re.match(r"\d{8}_\d{8}_", part):
        fields = fields[1:]
    return max(map(int, [fields[2], *fields[4:]]))


def _link_log_table(source: Path, target: Path) -> dict[Path, int]:
    """Returns each file's size after the last whole insert, which the server records."""
    make_folder(target)
    if not (source / "sizes.json").exists():
        return {}
    with (source / "sizes.json").open("rb") as opened:
        record = opened.read()
        (target / "sizes.json").write_bytes(record)
        listed = json.loads(record)["yandex"]
        sizes = {target / unquote(name): int(entry["size"]) for name, entry in listed.items()}
        for link in sizes:
            os.link(source / link.name, link)
    if any(_file_size(link) < size for link, size in sizes.items()):
        raise DriverError("The table's files are shorter than the server recorded.")
    return sizes


def _concatenate_inserts(source: Path, target: Path) -> None:
    """Joins the files of a Set or Join in the order of their inserts.

    The server reads several in any order, and for `ANY` the first row with a key counts.
    """
    make_folder(target / "tmp")  # Without it, the server takes the table for a new one.
    with (target / "1.bin").open("wb") as joined:
        for insert in sorted(source.glob("*.bin"), key=lambda path: int(path.stem)):
            with insert.open("rb") as file:
                shutil.copyfileobj(file, joined)
