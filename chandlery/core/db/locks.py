"""Named locks across all processes that share the database, for when there is no row to lock."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from django.conf import settings
from django.db import Error, OperationalError, connection, transaction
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
    """Holds the lock of this name, which must be a valid file name. The default guards accounts.

    It opens no transaction, which on SQLite would block all writers while the cluster is slow. Take
    it before any row lock.
    """
    with _hold_file_lock(name) if connection.vendor == "sqlite" else _hold_advisory_lock(name):
        yield


@contextmanager
def locked_transaction(name: str) -> Iterator[None]:
    """Opens a transaction that excludes others of this name. On SQLite, it excludes all others."""
    with transaction.atomic():
        if connection.vendor == "postgresql":
            _call_lock_function("pg_advisory_xact_lock", _advisory_key(name))
        yield


def _advisory_key(name: str) -> int:
    return _ACCOUNTS_LOCK_KEY if name == _ACCOUNTS_LOCK_NAME else int(digest(name, 15), 16)


@cache
def _file_lock(name: str) -> FileLock:
    return FileLock(
        settings.HOME.private_folder("console") / f"{name}.lock", timeout=_FILE_LOCK_TIMEOUT_SECONDS
    )


@contextmanager
def _hold_file_lock(name: str) -> Iterator[None]:
    try:
        lock = _file_lock(name).acquire()
    except Timeout as error:
        raise ChandleryError(_BUSY_MESSAGE) from error
    with lock:
        yield


@contextmanager
def _hold_advisory_lock(name: str) -> Iterator[None]:
    key = _advisory_key(name)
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
            connection.close()  # Closing releases the lock too.


def _call_lock_function(function: str, key: int) -> None:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {function}({key})")
