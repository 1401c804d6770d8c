"""Changes to people and roles take turns, across every process that shares the database."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from django.conf import settings
from django.db import Error, OperationalError, connection
from filelock import FileLock, Timeout

from audit.locks import PEOPLE
from contract.errors import ChandleryError

_FILE_LOCK_SECONDS = 25
_LOCK_NOT_AVAILABLE = "55P03"
_BUSY = "Another change is taking long. Try again in a moment."


@contextmanager
def one_at_a_time() -> Iterator[None]:
    """Not a transaction, which would stop all other writers while the cluster is slow."""
    with _on_this_machine() if connection.vendor == "sqlite" else _in_postgresql():
        yield


@cache
def _file_lock() -> FileLock:
    return FileLock(settings.HOME.private("console") / "people.lock", timeout=_FILE_LOCK_SECONDS)


@contextmanager
def _on_this_machine() -> Iterator[None]:
    try:
        held = _file_lock().acquire()
    except Timeout as error:
        raise ChandleryError(_BUSY) from error
    with held:
        yield


@contextmanager
def _in_postgresql() -> Iterator[None]:
    try:
        _select("pg_advisory_lock")
    except OperationalError as error:
        if getattr(error.__cause__, "sqlstate", None) == _LOCK_NOT_AVAILABLE:
            raise ChandleryError(_BUSY) from error
        raise
    try:
        yield
    finally:
        try:
            _select("pg_advisory_unlock")
        except Error:
            connection.close()  # Which releases it too.


def _select(function: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {function}({PEOPLE})")
