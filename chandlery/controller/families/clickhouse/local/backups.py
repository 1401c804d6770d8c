"""Chooses how a backup is taken, and restores each format that a release has written."""

import json
import tarfile
from dataclasses import replace
from pathlib import Path

from chandlery.controller.families.clickhouse import config
from chandlery.controller.families.clickhouse.blueprint import OWNER, OWNER_NAME
from chandlery.controller.families.clickhouse.client import Client, quoted
from chandlery.controller.families.clickhouse.local import restoring, row_dumps, snapshots
from chandlery.controller.planes.credentials import password
from chandlery.controller.planes.local.layout import Layout
from chandlery.controller.planes.local.plane import remove_tree

_SOURCE = "source.json"
_NATIVE = "backup.tar"


def take(admin: Client, layout: Layout, folder: Path) -> None:
    name = quoted(layout.database, "'")
    [(engine,)] = admin.fetch_rows(f"SELECT engine FROM system.databases WHERE name = {name}")
    if engine == "Ordinary":
        snapshots.write(admin, layout, folder)
    else:  # A current release lays its files out differently, and has a statement for this.
        _take_with_statement(admin, layout, folder)
    (folder / _SOURCE).write_text(json.dumps({"database": layout.database}), "utf-8")


def unpack(layout: Layout, backup: Path) -> None:
    if (backup / snapshots.ARCHIVE).exists():
        restoring.unpack(layout, backup, _source_database(backup))


def load(admin: Client, layout: Layout, backup: Path) -> None:
    if (backup / snapshots.ARCHIVE).exists():
        restoring.fill_memory_tables(admin, layout)
    elif (backup / _NATIVE).exists():
        files = config.backup_folder(layout) / "incoming"
        restoring.extract(layout, backup / _NATIVE, files)
        names = f"{quoted(_source_database(backup))} AS {quoted(layout.database)}"
        admin.execute(f"RESTORE DATABASE {names} FROM {_destination(files)}")
    else:
        admin.execute(f"CREATE DATABASE {quoted(layout.database)}")
        owner = replace(admin, username=OWNER_NAME, password=password(layout.engine, OWNER))
        row_dumps.load(admin, owner, layout.database, backup)


def _take_with_statement(admin: Client, layout: Layout, folder: Path) -> None:
    """The server writes a folder, since it cannot restore a Memory table from an archive."""
    remove_tree(files := config.backup_folder(layout) / folder.name)
    try:
        admin.execute(f"BACKUP DATABASE {quoted(layout.database)} TO {_destination(files)}")
        with tarfile.open(folder / _NATIVE, "w", dereference=True) as tar:
            tar.add(files, ".")
    finally:
        remove_tree(files)


def _source_database(backup: Path) -> str:
    return str(json.loads((backup / _SOURCE).read_bytes())["database"])


def _destination(files: Path) -> str:
    return "File({})".format(quoted(str(files), "'"))
