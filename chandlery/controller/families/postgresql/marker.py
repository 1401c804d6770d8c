"""Writes a row and reads it back, with nothing but a binding's Secret."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from tempfile import NamedTemporaryFile
from typing import Any

import psycopg

from chandlery.contract.errors import ChandleryError


@contextmanager
def _connect(login: Mapping[str, str]) -> Iterator[psycopg.Connection[tuple[Any, ...]]]:
    with NamedTemporaryFile("w") as ca_file:
        ca_file.write(login["ca.crt"])
        ca_file.flush()
        try:
            with psycopg.connect(
                login["uri"], sslrootcert=ca_file.name, connect_timeout=10
            ) as connection:
                yield connection
        except psycopg.Error as error:
            raise ChandleryError(" ".join(str(error).split())) from error


def write(login: Mapping[str, str], word: str) -> None:
    with _connect(login) as connection:
        connection.execute("CREATE TABLE qualification (word text)")
        connection.execute("INSERT INTO qualification VALUES (%s)", [word])


def read(login: Mapping[str, str]) -> list[str]:
    with _connect(login) as connection:
        return [word for (word,) in connection.execute("SELECT word FROM qualification")]
