"""Streams an RDB snapshot from a member, by asking for one as a replica does.

`valkey-cli --rdb` names no version, so it is sent an old format that cannot hold all data.
"""

import socket
import ssl
from collections.abc import Generator
from contextlib import closing

from chandlery.adapters.dump_transfer import CHUNK_BYTES, DumpChunks
from chandlery.contract.kinds.service_status import DumpFormat
from chandlery.controller.planes.credentials import get_password
from chandlery.controller.planes.interface import DriverError
from chandlery.controller.planes.local.layout import HOST, EngineLayout
from chandlery.controller.planes.logins import ADMIN_LOGIN

DUMP_FORMAT = DumpFormat(
    title="an RDB snapshot", extension="rdb", load_command="valkey-server --dbfilename FILE"
)
_END_MARK_PREFIX = b"$EOF:"


def stream_snapshot(layout: EngineLayout, port: int, version: str) -> DumpChunks:
    """Needs the controller's login, since no tenant's may replicate. An RDB holds no logins."""
    commands = (
        ("AUTH", ADMIN_LOGIN, get_password(layout.engine, ADMIN_LOGIN)),
        # With `eof` the server writes no file, and with `rdb-only` it keeps no changes for us.
        ("REPLCONF", "capa", "eof", "rdb-only", "1", "version", version),
        ("SYNC",),
    )
    try:
        with (
            socket.create_connection((HOST, port), timeout=10) as plain,
            layout.ssl_context().wrap_socket(plain, server_hostname=HOST) as connection,
            closing(_receive(connection)) as received,
        ):
            for command in commands:
                connection.sendall(_encode_command(command))
                # SYNC is refused while an earlier command's reply has not been sent.
                reply, rest = yield from _read_reply(received)
            yield from _read_snapshot(reply, rest, received)
    except OSError as error:
        raise DriverError(f"The connection to Valkey failed: {error}") from error


def _encode_command(words: tuple[str, ...]) -> bytes:
    parts = [b"$%d\r\n%s\r\n" % (len(word), word) for word in map(str.encode, words)]
    return b"*%d\r\n%s" % (len(parts), b"".join(parts))


def _receive(connection: ssl.SSLSocket) -> DumpChunks:
    """Yields what arrives, without end: a snapshot's reader knows where to stop."""
    connection.settimeout(1)
    while True:
        try:
            if not (data := connection.recv(CHUNK_BYTES)):
                raise DriverError("Valkey closed the connection before the snapshot was whole.")
        except TimeoutError:
            data = b""
        yield data


def _read_reply(received: DumpChunks) -> Generator[bytes, None, tuple[bytes, bytes]]:
    """Waits for a line, and returns it with whatever arrived after it."""
    text = b""
    while b"\r\n" not in text:
        yield b""
        # The server sends line feeds while it prepares a snapshot.
        text = (text + next(received)).lstrip(b"\n")
    line, _, rest = text.partition(b"\r\n")
    if line.startswith(b"-"):
        raise DriverError(f"Valkey: {line[1:].decode(errors='replace')}")
    return line, rest


def _read_snapshot(header: bytes, data: bytes, received: DumpChunks) -> DumpChunks:
    """Reads up to the mark that the header names, or else as many bytes as it announces."""
    if header.startswith(_END_MARK_PREFIX):
        mark = header.removeprefix(_END_MARK_PREFIX)
        while (end := data.find(mark)) < 0:
            yield data[: -len(mark)]
            data = data[-len(mark) :] + next(received)
    else:
        end = int(header[1:])
        while len(data) < end:
            yield data
            end, data = end - len(data), next(received)
    yield data[:end]
