"""Gives an engine's files to its user, by path: a home without root has only one owner."""

import os
from contextlib import suppress
from pathlib import Path

from chandlery.adapters.files import SystemAccount

_AREAS = ("engines", "backups", "archives")


def list_engine_keys(home: Path) -> list[str]:
    """Lists the engines that have files, also those of which only backups are left."""
    return sorted({folder.name for area in _AREAS for folder in home.glob(f"{area}/*.*.*")})


def chown_engine_files(
    home: Path, key: str, account: SystemAccount, *, trust_folders: bool = False
) -> None:
    """Covers the engine's own folder, its backups and its archive, whichever of them exist.

    With `trust_folders`, a folder that the user owns already is not searched.
    """
    for pattern in (f"engines/{key}/*/", f"backups/{key}/", f"archives/{key}/*/"):
        for tree in home.glob(pattern):
            if tree.is_symlink() or not tree.is_dir():
                continue
            if tree.match("engines/*/config"):
                # An engine reads its configuration, but may not add to it.
                take_back(tree)
                tree.chmod(0o711)
                _chown_contents(tree, account)
            elif not trust_folders or tree.lstat().st_uid != account.uid:
                chown_tree(tree, account)


def chown_tree(tree: Path, account: SystemAccount) -> None:
    """Changes the folder itself last, so that its owner tells whether an attempt was finished."""
    if tree.lstat().st_uid != account.uid:
        take_back(tree)
    _chown_contents(tree, account)
    os.chown(tree, account.uid, account.gid, follow_symlinks=False)


def take_back(path: Path) -> None:
    """Gives a file or folder to this process's user."""
    if path.lstat().st_uid != os.geteuid():
        os.chown(path, os.geteuid(), os.getegid(), follow_symlinks=False)


def _chown_contents(tree: Path, account: SystemAccount) -> None:
    """Follows no link, even if the folder's present owner swaps one in meanwhile."""
    for _, folders, files, descriptor in os.fwalk(tree):
        for name in (*folders, *files):
            with suppress(FileNotFoundError):  # A running engine removes files as we go.
                os.chown(name, account.uid, account.gid, dir_fd=descriptor, follow_symlinks=False)
