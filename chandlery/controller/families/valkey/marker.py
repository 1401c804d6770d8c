"""Writes a value and reads it back, with nothing but a binding's Secret."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any

from chandlery.controller.families.valkey.client import connect


def _connect(login: Mapping[str, str]) -> AbstractContextManager[Any]:
    return connect(
        int(login["port"]), login["ca.crt"], login["username"], login["password"], login["host"]
    )


def write(login: Mapping[str, str], word: str) -> None:
    with _connect(login) as client:
        client.rpush("qualification", word)


def read(login: Mapping[str, str]) -> list[str]:
    with _connect(login) as client:
        return list(client.lrange("qualification", 0, -1))
