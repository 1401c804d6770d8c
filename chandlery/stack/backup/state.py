"""Captures an installation's own state while it runs: SQL, cluster objects, keys and settings."""

import os
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Self

from pydantic import TypeAdapter

from chandlery.adapters.etcd import Etcd
from chandlery.adapters.files import make_folder, write_private
from chandlery.adapters.home import Home
from chandlery.adapters.tools import ETCD, ensure_installed
from chandlery.contract.errors import ChandleryError
from chandlery.contract.meta import utc_now
from chandlery.controller.planes.interface import EngineId
from chandlery.stack import settings_file
from chandlery.stack.backup.contents import list_entries
from chandlery.stack.up_process import UNIT_VARIABLE, UpRecord

DATABASE = "console/console.sqlite3"
WRITER_KEY = "state-writer"
"""Names this home in its copies of the state. A home that rebuilds its engines gets a new name."""
_MANIFEST, _ETCD_SNAPSHOT = "state/capture.json", "state/etcd.snapshot"
# Each of their files is replaced atomically.
_COPIED = ("state", "kubernetes", "https", "demo", "demo.json", "*.kubeconfig", "chandlery.env")
_NOT_SETTINGS = (
    *settings_file.FIXED_VARIABLES,
    UNIT_VARIABLE,
    "CHANDLERY_KUBECONFIG",
    "CHANDLERY_TOKEN",
    "CHANDLERY_RECOVERY_KEY",
)


@dataclass(frozen=True)
class Manifest:
    time: datetime
    engines: list[EngineId]
    """Every engine that had data, backups or an archive."""
    variables: dict[str, str]
    """The settings that came from the environment, and not from the settings file."""

    @classmethod
    def load(cls, unpacked: Home) -> Self | None:
        """Returns None for the files of a stopped home."""
        with suppress(FileNotFoundError):
            return TypeAdapter(cls).validate_json((unpacked.root / _MANIFEST).read_bytes())
        return None


def is_embedded(home: Home) -> bool:
    return bool(home.read_state().get("cluster", "embedded") == "embedded")


@contextmanager
def capture(home: Home) -> Iterator[Home]:
    """Yields a copy of the home that has its state and no service's data."""
    with tempfile.TemporaryDirectory(dir=home.private_folder("tmp"), prefix="state-") as folder:
        copy, time = Home(Path(folder)), utc_now()
        engines, facts = _list_engines(home), home.read_state()
        # SQL goes first. Its mirror catches up with a newer cluster, but never follows one back.
        copy_database(home, copy, DATABASE)
        if is_embedded(home):
            make_folder((snapshot := copy.root / _ETCD_SNAPSHOT).parent)
            Etcd(home, "etcd").save_snapshot(snapshot)
        for entry in list_entries(home.root, lambda path: any(map(path.match, _COPIED))):
            target = copy.root / entry.name
            if entry.link_target:
                target.symlink_to(entry.link_target)
            elif entry.source.is_dir():
                make_folder(target, entry.stat.st_mode & 0o777)
            elif not target.name.startswith("."):
                with suppress(FileNotFoundError):
                    shutil.copy2(entry.source, target)
        # The cluster's objects may still name an engine that has been removed since.
        with copy.locked_state() as state:
            state.update(facts | state)
        engines |= _list_engines(home)
        manifest = Manifest(time, sorted(engines, key=str), _read_variables(home))
        write_private(copy.root / _MANIFEST, TypeAdapter(Manifest).dump_json(manifest).decode())
        yield copy


def copy_database(home: Home, copy: Home, name: str) -> None:
    make_folder((target := copy.root / name).parent)
    target.touch(0o600)
    try:
        with closing(open_database(home, name)) as live, closing(sqlite3.connect(target)) as new:
            live.backup(new)
    except sqlite3.Error as error:
        raise ChandleryError(f"{home.root / name} could not be copied: {error}.") from error


def open_database(home: Home, name: str = DATABASE) -> sqlite3.Connection:
    return sqlite3.connect(f"{(home.root / name).as_uri()}?mode=rw", timeout=20, uri=True)


def install(unpacked: Home, manifest: Manifest) -> None:
    """Turns an unpacked capture into a home that can start."""
    if (snapshot := unpacked.root / _ETCD_SNAPSHOT).exists():
        ensure_installed([ETCD])
        Etcd(unpacked, "etcd").restore_snapshot(snapshot)
        snapshot.unlink()
    _add_settings(unpacked, manifest.variables)
    with unpacked.locked_state() as state:
        state.pop(WRITER_KEY, None)
    (unpacked.root / _MANIFEST).unlink()


def _add_settings(home: Home, variables: Mapping[str, str]) -> None:
    """Keeps the old server's variables, such as its secret key, unless this one sets them."""
    path, known = settings_file.get_path(home), {*settings_file.read(home), *os.environ}
    lines = [
        settings_file.format_line(name, value)
        for name, value in sorted(variables.items())
        if name not in known and value.isprintable()
    ]
    if lines:
        text = path.read_text("utf-8") + "\n" if path.exists() else ""
        write_private(path, f"{text}# From the environment of the earlier home.\n{''.join(lines)}")


def _read_variables(home: Home) -> dict[str, str]:
    record = UpRecord.load(home)
    process = record and record.find_process()
    # What `up` was started with, without what it has derived from that.
    return {
        name: value
        for name, value in (process.environ() if process else {}).items()
        if name.startswith("CHANDLERY_") and name not in _NOT_SETTINGS
    }


def _list_engines(home: Home) -> set[EngineId]:
    folders = (
        folder
        for area in ("engines", "backups", "archives")
        for folder in (home.root / area).glob("*.*.*")
    )
    return {EngineId(*folder.name.split(".", 2)) for folder in folders}
