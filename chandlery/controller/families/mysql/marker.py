"""Writes a row and reads it back, with nothing but a binding's Secret."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from pymysql.cursors import Cursor

from chandlery.controller.families.mysql.client import connect


@contextmanager
def _connect(login: Mapping[str, str]) -> Iterator[Cursor]:
    with connect(
        int(login["port"]), login["ca.crt"], login["username"], login["password"], login["host"]
    ) as cursor:
        cursor.connection.select_db(login["database"])
        yield cursor


def write(login: Mapping[str, str], word: str) -> None:
    with _connect(login) as cursor:
        cursor.execute("CREATE TABLE qualification (word text)")
        cursor.execute("INSERT INTO qualification VALUES (%s)", [word])


def read(login: Mapping[str, str]) -> list[str]:
    with _connect(login) as cursor:
        cursor.execute("SELECT word FROM qualification")
        return [word for (word,) in cursor.fetchall()]
