"""`revisions.lock`, which records each revision's digest so that it cannot be reused."""

import json
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from chandlery.contract.errors import ChandleryError
from chandlery.contract.meta import Json
from chandlery.contract.names import digest

FILE = "revisions.lock"
_HEADER = "# cluster kind name revision digest. Written by `chandlery catalog check --update`.\n"


class LockEntry(NamedTuple):
    cluster: str
    kind: str
    name: str
    revision: str
    digest: str


def build_entry(cluster: str, manifest: Json) -> LockEntry | None:
    """Returns an object's row, or None for a kind that has no revision."""
    if (revision := manifest.get("spec", {}).get("revision")) is None:
        return None
    content = "sha256:" + digest(json.dumps(manifest, sort_keys=True), 64)
    return LockEntry(cluster, manifest["kind"], manifest["metadata"]["name"], revision, content)


def read(folder: Path) -> list[LockEntry]:
    if not (folder / FILE).exists():
        return []
    rows, text = [], (folder / FILE).read_text("utf-8-sig", "replace")
    for number, line in enumerate(text.splitlines(), 1):
        if line.strip() and not line.lstrip().startswith("#"):
            if (row := _parse_entry(line)) is None:
                raise ChandleryError(
                    f"{FILE}:{number}: A row has a cluster, kind, name, revision and digest."
                )
            rows.append(row)
    return rows


def read_git_history(folder: Path) -> Iterator[LockEntry]:
    """Yields every row that was ever committed, so that deleting or editing one hides nothing."""
    if shutil.which("git"):
        command = ["git", "log", "--format=", "--patch", "--no-color", "--no-ext-diff", "--", FILE]
        log = subprocess.run(
            command,
            cwd=folder,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
        added = (line[1:] for line in log.stdout.splitlines() if line.startswith("+"))
        yield from filter(None, map(_parse_entry, added))


def write(folder: Path, rows: Iterable[LockEntry]) -> None:
    """Writes the lock, keeping the last row for each cluster, kind and name."""
    latest = sorted({row[:3]: row for row in rows}.values())
    (folder / FILE).write_text(_HEADER + "".join(f"{' '.join(row)}\n" for row in latest), "utf-8")


def _parse_entry(line: str) -> LockEntry | None:
    words = line.strip().rsplit(maxsplit=4)
    complete = len(words) == len(LockEntry._fields) and words[-1].startswith("sha256:")
    return LockEntry(*words) if complete else None
