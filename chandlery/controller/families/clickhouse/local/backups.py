"""Chooses how a backup is taken, and restores each format that a release has written."""

import json
import tarfile
from dataclasses import replace
from pathlib import Path

from chandlery.controller.families.clickhouse.blueprint import OWNER, OWNER_USERNAME
from chandlery.controller.families.clickhouse.client import ClickHouseClient, quote
from chandlery.controller.families.clickhouse.local import config, restore, row_dumps, snapshots
from chandlery.controller.planes.credentials import get_password
from chandlery.controller.planes.local.layout import EngineLayout
from chandlery.controller.planes.local.plane import remove_tree

_SOURCE_FILE = "source.json"
_NATIVE_ARCHIVE = "backup.tar"


def take_backup(admin: ClickHouseClient, layout: EngineLayout, folder: Path) -> None:
    name = quote(layout.database, "'")
    [(engine,)] = admin.fetch_rows(f"SELECT engine FROM system.databases WHERE name = {name}")
    if engine == "Ordinary":
        snapshots.write_snapshot(admin, layout, folder)
    else:  # A current release lays its files out differently, and has a statement for this.
        _take_native_backup(admin, layout, folder)
    (folder / _SOURCE_FILE).write_text(json.dumps({"database": layout.database}), "utf-8")


def unpack(layout: EngineLayout, backup: Path) -> None:
    if (backup / snapshots.ARCHIVE_FILE).exists():
        restore.unpack_snapshot(layout, backup, _read_source_database(backup))


def load(admin: ClickHouseClient, layout: EngineLayout, backup: Path) -> None:
    if (backup / snapshots.ARCHIVE_FILE).exists():
        restore.fill_memory_tables(admin, layout)
    elif (backup / _NATIVE_ARCHIVE).exists():
        files = config.backup_folder(layout) / "incoming"
        restore.extract_archive(layout, backup / _NATIVE_ARCHIVE, files)
        names = f"{quote(_read_source_database(backup))} AS {quote(layout.database)}"
        admin.execute(f"RESTORE DATABASE {names} FROM {_file_destination(files)}")
    else:
        admin.execute(f"CREATE DATABASE {quote(layout.database)}")
        owner = replace(admin, username=OWNER_USERNAME, password=get_password(layout.engine, OWNER))
        row_dumps.load(admin, owner, layout.database, backup)


def _take_native_backup(admin: ClickHouseClient, layout: EngineLayout, folder: Path) -> None:
    """Backs up to a folder and tars it: the server cannot restore Memory tables from archives."""
    remove_tree(files := config.backup_folder(layout) / folder.name)
    try:
        admin.execute(f"BACKUP DATABASE {quote(layout.database)} TO {_file_destination(files)}")
        with tarfile.open(folder / _NATIVE_ARCHIVE, "w", dereference=True) as tar:
            tar.add(files, ".")
    finally:
        remove_tree(files)


def _read_source_database(backup: Path) -> str:
    return str(json.loads((backup / _SOURCE_FILE).read_bytes())["database"])


def _file_destination(files: Path) -> str:
    return "File({})".format(quote(str(files), "'"))
