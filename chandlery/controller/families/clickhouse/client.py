"""ClickHouse's HTTPS interface, which every release has."""

import json
import shutil
import ssl
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from http import HTTPStatus
from io import BytesIO
from itertools import chain
from typing import IO, Any
from urllib.parse import urlencode

import urllib3

from chandlery.controller.planes.interface import DriverError, ServerUnreachableError


def quote(name: str, mark: str = "`") -> str:
    """Quotes an identifier or, with an apostrophe as `mark`, a string."""
    return mark + name.replace("\\", "\\\\").replace(mark, f"\\{mark}") + mark


@dataclass(frozen=True)
class ClickHouseClient:
    port: int
    ca_certificate: str
    username: str
    password: str = field(repr=False)
    host: str = "localhost"
    timeout: float | None = 10

    def fetch_rows(self, query: str) -> list[list[Any]]:
        buffer = BytesIO()
        self.execute(f"{query} FORMAT JSONCompact", output=buffer)
        return list(json.loads(buffer.getvalue())["data"])

    def execute(
        self,
        query: str,
        *,
        data: IO[bytes] | None = None,
        output: IO[bytes] | None = None,
        **settings: str,
    ) -> None:
        # Without waiting, a query that fails half way would still be answered with 200.
        # Without a buffer, even a short answer would wait in a file, which a full disk refuses.
        options = {"wait_end_of_query": "1", "buffer_size": str(2**21), **settings}
        body: bytes | Iterable[bytes] = f"{query}\n".encode()
        if data:  # After the query, which may be too long for a URL.
            body = chain([f"{query}\n".encode()], iter(partial(data.read, 2**20), b""))
        headers = urllib3.make_headers(basic_auth=f"{self.username}:{self.password}")
        headers["Connection"] = "close"  # Otherwise the server logs an error when we hang up.
        trust = ssl.create_default_context(cadata=self.ca_certificate)
        try:
            with urllib3.HTTPSConnectionPool(self.host, self.port, ssl_context=trust) as pool:
                response = pool.urlopen(
                    "POST",
                    f"/?{urlencode(options)}",
                    body,
                    headers,
                    retries=False,
                    timeout=urllib3.Timeout(connect=3, read=self.timeout),
                    preload_content=False,
                )
                if response.status != HTTPStatus.OK:
                    parts = response.read(2000).decode(errors="replace").rpartition(", e.what()")
                    cause = (parts[0] or parts[2]).split("Exception: ", 1)[-1].strip()[:250]
                    cause = cause or f"ClickHouse answered {response.status}."
                    raise (
                        ServerUnreachableError
                        if response.status == HTTPStatus.UNAUTHORIZED
                        else DriverError
                    )(cause)
                shutil.copyfileobj(response, output or BytesIO())
        except urllib3.exceptions.HTTPError as error:
            raise ServerUnreachableError("ClickHouse does not answer.") from error
