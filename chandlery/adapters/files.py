"""Helpers for private files and folders: atomic writes, ownership, and the ends of logs."""

import os
import pwd
import stat
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from chandlery.contract.errors import ChandleryError


@dataclass(frozen=True)
class SystemAccount:
    name: str
    uid: int
    gid: int

    @property
    def has_passwd_entry(self) -> bool:
        return self.name != str(self.uid)


def engine_account() -> SystemAccount | None:
    """Returns the user that engines may share, or None for this user: only root can switch."""
    if os.geteuid() != 0:
        return None
    name = os.environ.get("CHANDLERY_ENGINE_USER", "nobody")
    try:
        entry = pwd.getpwnam(name)
    except KeyError as error:
        raise ChandleryError(f"CHANDLERY_ENGINE_USER names no user here: {name}.") from error
    return SystemAccount(name, entry.pw_uid, entry.pw_gid)


def make_folder(path: Path, mode: int = 0o700, owner: SystemAccount | None = None) -> Path:
    """Creates a folder. Other users can traverse, but not list, the parents that it creates."""
    if not path.parent.exists():
        make_folder(path.parent, 0o711)
    if not path.is_dir():
        path.mkdir(exist_ok=True)
        path.chmod(mode)
    if owner and path.lstat().st_uid != owner.uid:
        os.chown(path, owner.uid, owner.gid, follow_symlinks=False)
    return path


def write_private(
    path: Path, text: str, owner: SystemAccount | None = None, mode: int = 0o600
) -> bool:
    """Replaces the file atomically. Returns whether its text changed."""
    content = text.encode()
    if path.exists() and path.read_bytes() == content:
        return False
    descriptor, temporary = tempfile.mkstemp(dir=path.parent, prefix=".")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            if owner:
                os.fchown(descriptor, owner.uid, owner.gid)
            os.fchmod(descriptor, mode)
            os.fsync(descriptor)
        Path(temporary).replace(path)
    finally:
        Path(temporary).unlink(missing_ok=True)
    return True


def find_inaccessible_parent(path: Path, account: SystemAccount) -> Path | None:
    """Returns the first folder above `path` that `account` cannot traverse."""
    for parent in reversed(path.parents):
        if parent.exists():
            info = parent.stat()
            needed = stat.S_IXGRP if info.st_gid == account.gid else stat.S_IXOTH
            if info.st_uid != account.uid and not info.st_mode & needed:
                return parent
    return None


def read_tail(log: Path, size: int) -> str:
    with suppress(FileNotFoundError), log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - size))
        return file.read().decode(errors="replace")
    return ""


def read_last_line(log: Path) -> str:
    """Returns a log's last line, which usually explains why its program ended."""
    lines = read_tail(log, 4096).strip().splitlines()
    return lines[-1].strip()[:300] if lines else ""


def folder_size(folder: Path) -> int:
    total = 0
    for path in folder.rglob("*"):
        with suppress(OSError):  # A running engine removes files as we go.
            total += path.lstat().st_size
    return total


def subprocess_user_options(account: SystemAccount | None) -> dict[str, Any]:
    """Returns the arguments with which `subprocess` runs a program as the engines' user."""
    return {"user": account.uid, "group": account.gid, "extra_groups": []} if account else {}
