"""Puts a snapshot's files where a server finds them when it starts."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

from chandlery.adapters.files import make_folder
from chandlery.controller.families.clickhouse.client import Client, quoted
from chandlery.controller.families.clickhouse.local.renaming import renamed
from chandlery.controller.families.clickhouse.local.snapshots import ARCHIVE, stored_columns
from chandlery.controller.planes.local.layout import Layout
from chandlery.controller.planes.local.server import run

# A table that lives in memory waits here, closed to tenants, until the service's own server has
# filled it. No materialized view sees those inserts.
_WAITING = "default"
_ROWS = "restored-rows"
_ESCAPES = {"0": "\0", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t"}


def unpack(layout: Layout, backup: Path, source_database: str) -> None:
    root, database = layout.data_folder(), layout.database
    extract(layout, backup / ARCHIVE, unpacked := root / "unpacked")
    metadata, data = root / "metadata" / database, root / "data" / database
    for name, target in (("metadata", metadata), ("data", data), ("memory", root / _ROWS)):
        make_folder(target.parent)
        make_folder(unpacked / name).rename(target)
    unpacked.rmdir()
    for file in metadata.iterdir():
        _write(file, renamed(_read(file), source_database, database))
    for file in data.glob("*/mutation_*.txt"):
        _write(file, _renamed_mutation(_read(file), source_database, database))
    for rows in (root / _ROWS).iterdir():
        name = f"{rows.name}.sql"
        (metadata / name).rename(make_folder(root / "metadata" / _WAITING) / name)
    _write(metadata.with_suffix(".sql"), f"ATTACH DATABASE {quoted(database)} ENGINE = Ordinary\n")
    if account := layout.plane.account:
        for path in root.rglob("*"):
            os.chown(path, account.uid, account.gid, follow_symlinks=False)


def extract(layout: Layout, archive: Path, folder: Path) -> None:
    """Unpacks it as the engines' user, who then owns the files."""
    with archive.open("rb") as opened:
        run(layout, ["tar", "-xf", "-", "-C", layout.make_engine_folder(folder)], stdin=opened)


def fill_memory_tables(admin: Client, layout: Layout) -> None:
    """Loads the rows that have no files. A scratch server only proves that they load."""
    for rows in (layout.data_folder() / _ROWS).glob("*"):
        name = unquote(rows.name)
        table = f"{quoted(_WAITING)}.{quoted(name)}"
        if columns := stored_columns(admin, _WAITING, name):
            # This empties it, should an earlier attempt have been cut short.
            admin.execute(f"DETACH TABLE {table}")
            admin.execute(f"ATTACH TABLE {table}")
            with rows.open("rb") as file:
                insert = f"INSERT INTO {table} ({columns}) FORMAT Native"
                admin.execute(insert, data=file, insert_allow_materialized_columns="1")
            if layout.scratch_job:
                continue
            admin.execute(f"RENAME TABLE {table} TO {quoted(layout.database)}.{quoted(name)}")
        rows.unlink()


def _renamed_mutation(text: str, old: str, new: str) -> str:
    """A mutation's file has its commands on one line, escaped as in the TabSeparated format."""
    head, label, escaped = text.removesuffix("\n").partition("\ncommands: ")
    commands = re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), escaped)
    commands = renamed(commands, old, new).replace("\\", "\\\\")
    for letter, character in _ESCAPES.items():
        commands = commands.replace(character, f"\\{letter}")
    return f"{head}{label}{commands}\n"


def _read(file: Path) -> str:
    """A string in a statement may hold any bytes."""
    return file.read_bytes().decode("utf-8", "surrogateescape")


def _write(file: Path, text: str) -> None:
    file.write_bytes(text.encode("utf-8", "surrogateescape"))
