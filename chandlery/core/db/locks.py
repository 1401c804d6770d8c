"""Named locks across every process that shares the database. The default is for people."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from django.conf import settings
from django.db import Error, OperationalError, connection
from filelock import FileLock, Timeout

from chandlery.contract.errors import ChandleryError
from chandlery.contract.names import digest

_ACCOUNTS_LOCK_NAME = "people"
# Pods of two releases share this key during an upgrade, so it must not change.
_ACCOUNTS_LOCK_KEY = 0x6368616E0002
_FILE_LOCK_TIMEOUT_SECONDS = 25
_LOCK_NOT_AVAILABLE = "55P03"
_BUSY_MESSAGE = "Another change is taking long. Try again in a moment."


@contextmanager
def named_lock(name: str = _ACCOUNTS_LOCK_NAME) -> Iterator[None]:
    """Holds the lock of this name, which must be fit for a file's.

    It is not a transaction, which would stop all other writers while the cluster is slow.
    """
    with _hold_file_lock(name) if connection.vendor == "sqlite" else _hold_advisory_lock(name):
        yield


@cache
def _file_lock(name: str) -> FileLock:
    return FileLock(
        settings.HOME.private_folder("console") / f"{name}.lock", timeout=_FILE_LOCK_TIMEOUT_SECONDS
    )


@contextmanager
def _hold_file_lock(name: str) -> Iterator[None]:
    try:
        held = _file_lock(name).acquire()
    except Timeout as error:
        raise ChandleryError(_BUSY_MESSAGE) from error
    with held:
        yield


@contextmanager
def _hold_advisory_lock(name: str) -> Iterator[None]:
    key = _ACCOUNTS_LOCK_KEY if name == _ACCOUNTS_LOCK_NAME else int(digest(name, 15), 16)
    try:
        _call_lock_function("pg_advisory_lock", key)
    except OperationalError as error:
        if getattr(error.__cause__, "sqlstate", None) == _LOCK_NOT_AVAILABLE:
            raise ChandleryError(_BUSY_MESSAGE) from error
        raise
    try:
        yield
    finally:
        try:
            _call_lock_function("pg_advisory_unlock", key)
        except Error:
            connection.close()  # Which releases it too.


def _call_lock_function(function: str, key: int) -> None:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {function}({key})")
