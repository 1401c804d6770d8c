"""Gives an engine's files to its user, by path: a home without root has only one owner."""

import os
from pathlib import Path

from chandlery.adapters.files import SystemAccount


def chown_engine_files(home: Path, key: str, account: SystemAccount) -> None:
    """Covers the engine's own folder, its backups and its archive, whichever of them exist."""
    for pattern in (f"engines/{key}/*/", f"backups/{key}/", f"archives/{key}/*/"):
        for tree in home.glob(pattern):
            if tree.is_dir() and not tree.is_symlink():
                # An engine reads its configuration, but may not add to it.
                chown_tree(tree, account, only_contents=tree.match("engines/*/config"))


def chown_tree(tree: Path, account: SystemAccount, *, only_contents: bool = False) -> None:
    """Follows no link, even if the folder's present owner swaps one in meanwhile."""
    for _, folders, files, descriptor in os.fwalk(tree):
        for name in (*folders, *files):
            try:
                os.chown(name, account.uid, account.gid, dir_fd=descriptor, follow_symlinks=False)
            except FileNotFoundError:  # A running engine removes files as we go.
                continue
    if not only_contents:
        os.chown(tree, account.uid, account.gid, follow_symlinks=False)
