"""Runs in a backup's pod. `forgejo dump` would copy SQLite's file while it is being written."""

import sqlite3
import sys
from contextlib import closing
from pathlib import Path

# Skips repositories that are being imported (1), or that Forgejo knows to be broken (3).
_REPOSITORIES_QUERY = """
    SELECT user.lower_name || '/' || repository.lower_name
    FROM repository JOIN user ON user.id = repository.owner_id WHERE status NOT IN (1, 3)
"""


def take_snapshot(database: Path, folder: Path) -> None:
    target = folder / "forgejo.db"
    with closing(sqlite3.connect(f"file:{database}?mode=rw", timeout=60, uri=True)) as live:
        live.execute("VACUUM INTO ?", [str(target)])
    with closing(sqlite3.connect(target)) as copy:
        [result] = copy.execute("PRAGMA integrity_check(1)").fetchone()
        if result != "ok":
            raise sqlite3.DatabaseError(result)
        names = "".join(f"{name}\n" for [name] in copy.execute(_REPOSITORIES_QUERY))
    (folder / "repositories").write_text(names)


if __name__ == "__main__":
    try:
        take_snapshot(Path(sys.argv[1]), Path(sys.argv[2]))
    except sqlite3.Error as error:
        sys.exit(f"The database cannot be copied: {error}")
