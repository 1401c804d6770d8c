"""A backup that is a folder of files, with a list of their checksums beside them."""

import hashlib
import json
import os
from pathlib import Path

from chandlery.controller.planes.interface import DriverError

_CHECKSUMS_FILE = "checksums.json"


def _checksum(file: Path) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, "sha256").hexdigest()


def finalize(partial: Path, target: Path) -> None:
    """Writes the checksums, syncs the files to disk, and only then renames the folder."""
    checksums = {file.name: _checksum(file) for file in partial.iterdir()}
    (partial / _CHECKSUMS_FILE).write_text(json.dumps(checksums, indent=1), "utf-8")
    for path in (*partial.iterdir(), partial):
        fsync_path(path)
    fsync_path(partial.rename(target).parent)


def verify(backup: Path) -> None:
    try:
        for name, expected in json.loads((backup / _CHECKSUMS_FILE).read_bytes()).items():
            if _checksum(backup / name) != expected:
                raise DriverError(f"The backup is damaged: {name} is not as it was written.")
    except (OSError, ValueError) as error:
        raise DriverError(f"The backup is damaged: {error}") from error


def fsync_path(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
