"""Connects to MySQL or MariaDB over TLS, and turns PyMySQL's errors into driver errors."""

import ssl
from collections.abc import Iterator
from contextlib import contextmanager

import pymysql
from pymysql.constants import CR
from pymysql.cursors import Cursor

from chandlery.controller.planes.interface import DriverError, ServerUnreachableError

_FIRST_CLIENT_ERROR, _SERVER_SHUTDOWN_ERROR = 2000, 1053


class LoginRefusedError(ServerUnreachableError):
    """The server answered, but refused the login."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


class NotListeningError(ServerUnreachableError):
    pass


@contextmanager
def connect(
    port: int,
    ca_certificate: str,
    username: str,
    password: str,
    host: str = "localhost",
    timeout: int | None = 15,
) -> Iterator[Cursor]:
    try:
        connection = pymysql.connect(
            host=host,
            port=port,
            user=username,
            password=password,
            ssl=ssl.create_default_context(cadata=ca_certificate),
            connect_timeout=3,
            read_timeout=timeout,
            autocommit=True,
            # Overrides the tenant's default.
            sql_mode="NO_ENGINE_SUBSTITUTION",
        )
    except (pymysql.Error, OSError) as error:
        code, message = error.args[0], str(error.args[-1])
        if code == CR.CR_CONN_HOST_ERROR:
            raise NotListeningError(message) from error
        if (
            isinstance(error, pymysql.Error)
            and isinstance(code, int)
            and code < _FIRST_CLIENT_ERROR
        ):
            raise LoginRefusedError(code, message) from error
        raise ServerUnreachableError(message) from error
    try:
        with connection, connection.cursor() as cursor:
            yield cursor
    except pymysql.InterfaceError as error:  # PyMySQL gives this one no message.
        raise ServerUnreachableError("The connection to the server was lost.") from error
    except pymysql.Error as error:
        code = error.args[0]
        lost = code == _SERVER_SHUTDOWN_ERROR or code in range(_FIRST_CLIENT_ERROR, 3000)
        raise (ServerUnreachableError if lost else DriverError)(str(error.args[-1])) from error
