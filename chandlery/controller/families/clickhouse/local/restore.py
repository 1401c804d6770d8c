"""Puts a snapshot's files where a server finds them when it starts."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

from chandlery.adapters.files import make_folder
from chandlery.controller.families.clickhouse.client import ClickHouseClient, quote
from chandlery.controller.families.clickhouse.local.rename import rename_database
from chandlery.controller.families.clickhouse.local.snapshots import ARCHIVE_FILE, stored_columns
from chandlery.controller.planes.local.layout import EngineLayout
from chandlery.controller.planes.local.server import run_as_engine_user

# A table that lives in memory waits here, closed to tenants, until the service's own server has
# filled it. No materialized view sees those inserts.
_STAGING_DATABASE = "default"
_ROWS_FOLDER = "restored-rows"
_ESCAPES = {"0": "\0", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t"}


def unpack_snapshot(layout: EngineLayout, backup: Path, source_database: str) -> None:
    root, database = layout.data_folder(), layout.database
    extract_archive(layout, backup / ARCHIVE_FILE, unpacked := root / "unpacked")
    metadata, data = root / "metadata" / database, root / "data" / database
    for name, target in (("metadata", metadata), ("data", data), ("memory", root / _ROWS_FOLDER)):
        make_folder(target.parent)
        make_folder(unpacked / name).rename(target)
    unpacked.rmdir()
    for file in metadata.iterdir():
        _write_text(file, rename_database(_read_text(file), source_database, database))
    for file in data.glob("*/mutation_*.txt"):
        _write_text(file, _rename_database_in_mutation(_read_text(file), source_database, database))
    for rows in (root / _ROWS_FOLDER).iterdir():
        name = f"{rows.name}.sql"
        (metadata / name).rename(make_folder(root / "metadata" / _STAGING_DATABASE) / name)
    _write_text(
        metadata.with_suffix(".sql"), f"ATTACH DATABASE {quote(database)} ENGINE = Ordinary\n"
    )
    if account := layout.account:
        for path in root.rglob("*"):
            os.chown(path, account.uid, account.gid, follow_symlinks=False)


def extract_archive(layout: EngineLayout, archive: Path, folder: Path) -> None:
    """Unpacks it as the engines' user, who then owns the files."""
    with archive.open("rb") as opened:
        run_as_engine_user(
            layout, ["tar", "-xf", "-", "-C", layout.make_engine_folder(folder)], stdin=opened
        )


def fill_memory_tables(admin: ClickHouseClient, layout: EngineLayout) -> None:
    """Loads the rows that have no files. A scratch server only proves that they load."""
    for rows in (layout.data_folder() / _ROWS_FOLDER).glob("*"):
        name = unquote(rows.name)
        table = f"{quote(_STAGING_DATABASE)}.{quote(name)}"
        if columns := stored_columns(admin, _STAGING_DATABASE, name):
            # This empties it, should an earlier attempt have been cut short.
            admin.execute(f"DETACH TABLE {table}")
            admin.execute(f"ATTACH TABLE {table}")
            with rows.open("rb") as file:
                insert = f"INSERT INTO {table} ({columns}) FORMAT Native"
                admin.execute(insert, data=file, insert_allow_materialized_columns="1")
            if layout.scratch_job:
                continue
            admin.execute(f"RENAME TABLE {table} TO {quote(layout.database)}.{quote(name)}")
        rows.unlink()


def _rename_database_in_mutation(text: str, old: str, new: str) -> str:
    """A mutation's file has its commands on one line, escaped as in the TabSeparated format."""
    head, label, escaped = text.removesuffix("\n").partition("\ncommands: ")
    commands = re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), escaped)
    commands = rename_database(commands, old, new).replace("\\", "\\\\")
    for letter, character in _ESCAPES.items():
        commands = commands.replace(character, f"\\{letter}")
    return f"{head}{label}{commands}\n"


def _read_text(file: Path) -> str:
    """Reads a statement losslessly, since its strings may hold any bytes."""
    return file.read_bytes().decode("utf-8", "surrogateescape")


def _write_text(file: Path, text: str) -> None:
    file.write_bytes(text.encode("utf-8", "surrogateescape"))
