"""Gives the engines' files to their account, by path: a non-root home has only one owner."""

import os
from collections.abc import Iterator
from pathlib import Path

from chandlery.adapters.files import SystemAccount

_ENGINE_FOLDER_PATTERNS = ("engines/*/*/", "backups/*/", "archives/*/*/", "patroni-etcd/data/")


def chown_engine_files(root: Path, account: SystemAccount) -> None:
    for path in _list_engine_files(root):
        os.chown(path, account.uid, account.gid, follow_symlinks=False)


def _list_engine_files(root: Path) -> Iterator[Path]:
    for tree in (path for pattern in _ENGINE_FOLDER_PATTERNS for path in root.glob(pattern)):
        if tree.resolve() != tree:  # Reached by a link.
            continue
        # An engine reads its configuration, but may not add to it.
        if not tree.match("engines/*/config"):
            yield tree
        for folder, folders, files in os.walk(tree):
            yield from (Path(folder, name) for name in (*folders, *files))
    for pattern in ("*.crt", "*.key"):
        yield from (file for file in root.glob(f"patroni-etcd/{pattern}") if file.name != "ca.key")
