"""Checks that run before anything starts, so that a refusal leaves nothing behind."""

import re
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from chandlery.adapters.files import find_inaccessible_parent, make_folder
from chandlery.adapters.home import Home
from chandlery.adapters.ports import is_port_free, persistent_ports
from chandlery.adapters.service_users import get_sample_account
from chandlery.adapters.tools import tools_folder
from chandlery.contract.errors import ChandleryError

# Each of these means something in the configuration of supervisord, nginx or Valkey.
_UNSAFE_IN_PATHS = re.compile(r"""[\x00-\x1f"'\\$%;#*?\[\]=]""")


def check_folders(home: Home) -> None:
    check_paths(home)
    make_traversable(home.root, 0o711)
    make_traversable(tools_folder(), 0o755)


def check_paths(home: Home) -> None:
    if sys.platform != "linux":
        raise ChandleryError("The embedded stack runs on Linux only.")
    account = get_sample_account()
    for setting, folder in (("CHANDLERY_HOME", home.root), ("CHANDLERY_TOOLS", tools_folder())):
        if unsafe := _UNSAFE_IN_PATHS.search(str(folder)):
            raise ChandleryError(f"{setting} cannot contain {unsafe[0]!r}. Choose another folder.")
        if account and (closed := find_inaccessible_parent(folder, account)):
            raise ChandleryError(
                f"Under root, databases run as {account.name}, who cannot enter {closed}."
                f" Set {setting} to a folder outside it."
            )


def make_traversable(folder: Path, mode: int) -> None:
    make_folder(folder, mode)
    if get_sample_account():
        folder.chmod(folder.stat().st_mode | 0o011)


@contextmanager
def lock_home(
    home: Home, remedy: str = "Stop it, or set another CHANDLERY_HOME."
) -> Iterator[None]:
    lock = FileLock(home.private_folder("state") / "up.lock", timeout=0)
    try:
        lock.acquire()
    except Timeout as error:
        raise ChandleryError(f"Chandlery is already running on {home.root}. {remedy}") from error
    try:
        yield
    finally:
        lock.release()


def check_ports(home: Home, host: str, port: int, *, engines_run: bool = False) -> None:
    try:
        socket.create_server((host, port)).close()
    except OSError as error:
        cause = (error.strerror or "").partition(" (")[0].lower()
        message = (
            f"Cannot listen on {host} port {port}: {cause}. Choose another with --port or --host."
        )
        raise ChandleryError(message) from error
    for name, stored in persistent_ports(home).items():
        if stored == port or not (engines_run or is_port_free(stored)):
            raise ChandleryError(
                f"Port {stored}, which this home keeps for {name}, is taken. Free it and try again."
            )
