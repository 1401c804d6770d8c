"""Connects to Valkey over TLS, and translates the client's errors."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from chandlery.controller.planes.interface import DriverError, ServerUnreachableError


class ScriptBusyError(ServerUnreachableError):
    show_to_tenants = True


@contextmanager
def connect(
    port: int, authority: str, username: str, password: str, host: str = "localhost"
) -> Iterator[Any]:
    client = redis.Redis(
        host,
        port,
        username=username,
        password=password,
        ssl=True,
        ssl_ca_data=authority,
        socket_timeout=2,
        socket_connect_timeout=2,
        retry=Retry(NoBackoff(), 0),
        protocol=2,
        decode_responses=True,
    )
    try:
        with closing(client):
            yield client
    except (redis.ConnectionError, redis.TimeoutError) as error:
        raise ServerUnreachableError(str(error)) from error
    except redis.RedisError as error:
        if str(error).startswith("BUSY"):
            raise ScriptBusyError("A script is running, and nothing else can.") from error
        raise DriverError(f"Valkey: {error}") from error
