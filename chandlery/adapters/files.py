"""Files that are private, whole, and owned by whoever must read them."""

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


def engine_account() -> SystemAccount | None:
    """Whom engines run as. None means this user: only root has privileges to drop."""
    if os.geteuid() != 0:
        return None
    name = os.environ.get("CHANDLERY_ENGINE_USER", "nobody")
    try:
        entry = pwd.getpwnam(name)
    except KeyError as error:
        raise ChandleryError(f"CHANDLERY_ENGINE_USER names no user here: {name}.") from error
    return SystemAccount(name, entry.pw_uid, entry.pw_gid)


def make_folder(path: Path, mode: int = 0o700, owner: SystemAccount | None = None) -> Path:
    """Missing parents can be passed through, but not listed, by other users."""
    if not path.parent.exists():
        make_folder(path.parent, 0o711)
    if not path.is_dir():
        path.mkdir(exist_ok=True)
        path.chmod(mode)
    if owner and path.lstat().st_uid != owner.uid:
        os.chown(path, owner.uid, owner.gid, follow_symlinks=False)
    return path


def write_private(path: Path, text: str, owner: SystemAccount | None = None) -> bool:
    """Replaces the file in one step, with mode 0600. Returns whether its text changed."""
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
            os.fsync(descriptor)
        Path(temporary).replace(path)
    finally:
        Path(temporary).unlink(missing_ok=True)
    return True


def find_inaccessible_parent(path: Path, account: SystemAccount) -> Path | None:
    """The first folder above `path` that `account` cannot pass through."""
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
    """What a program said last, to explain why it ended."""
    lines = read_tail(log, 4096).strip().splitlines()
    return lines[-1].strip()[:300] if lines else ""


def folder_size(folder: Path) -> int:
    total = 0
    for path in folder.rglob("*"):
        with suppress(OSError):  # A running engine removes files as we go.
            total += path.lstat().st_size
    return total


def subprocess_user_options(account: SystemAccount | None) -> dict[str, Any]:
    """The arguments with which `subprocess` runs a program as the engines' user."""
    return {"user": account.uid, "group": account.gid, "extra_groups": []} if account else {}
