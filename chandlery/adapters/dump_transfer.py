"""How a dump travels from the controller to the console, and how many may travel at once.

The body of the controller's response is a series of frames. Only an `END` frame says that the dump
is whole, so a connection that breaks is never taken for the end.
"""

import json
import select
import socket
import struct
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from enum import IntEnum

from chandlery.contract.errors import ChandleryError, refusal
from chandlery.contract.kinds import ManagedService
from chandlery.contract.reasons import Reason

DumpChunks = Generator[bytes, None, None]
"""A dump's bytes. While it has none, it yields an empty chunk about every second, so that its
reader can give up. Closing it stops the dump. It raises unless the dump is whole."""

CHUNK_BYTES = 2**16
STALL_SECONDS = 60
"""How long a client may take no data before its download is stopped."""
MAX_PER_PROJECT = 2
MAX_IN_ALL = 4
"""Half of a web process's threads, of which each download holds one."""
_HEADER = struct.Struct("!BI")


class FrameType(IntEnum):
    DATA = 1
    ERROR = 2
    END = 3


def encode_frame(type_: FrameType, payload: bytes = b"") -> bytes:
    return _HEADER.pack(type_, len(payload)) + payload


def encode_error(error: ChandleryError) -> bytes:
    return encode_frame(FrameType.ERROR, json.dumps([error.reason, str(error)]).encode())


def decode_frames(read: Callable[[int], bytes]) -> DumpChunks:
    """Yields the dump. Raises the controller's error, or `EOFError` if the frames just stop."""

    def read_exactly(size: int) -> bytes:
        if len(data := read(size) if size else b"") < size:
            raise EOFError
        return data

    while True:
        type_, size = _HEADER.unpack(read_exactly(_HEADER.size))
        payload = read_exactly(size)
        if type_ == FrameType.END:
            return
        if type_ == FrameType.ERROR:
            raise refusal(*json.loads(payload))
        yield payload


def has_hung_up(peer: socket.socket) -> bool:
    watch = select.poll()
    watch.register(peer, select.POLLRDHUP)
    return bool(watch.poll(0))


class DownloadSlots:
    """Limits one process's downloads: one for a service, and a few for a project and in all."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._namespaces_by_uid: dict[str, str] = {}

    @contextmanager
    def hold(self, service: ManagedService) -> Iterator[None]:
        """Holds a slot for the block, or refuses at once."""
        with self._lock:
            if cause := self._find_limit(service):
                message = f"{cause} Try again when a download has finished."
                raise refusal(Reason.TOO_MANY_DOWNLOADS, message)
            self._namespaces_by_uid[service.uid] = service.namespace
        try:
            yield
        finally:
            with self._lock:
                del self._namespaces_by_uid[service.uid]

    def _find_limit(self, service: ManagedService) -> str | None:
        namespaces = list(self._namespaces_by_uid.values())
        if service.uid in self._namespaces_by_uid:
            return f"The data of {service.name} is already being downloaded."
        if namespaces.count(service.namespace) >= MAX_PER_PROJECT:
            return f"A project can have {MAX_PER_PROJECT} downloads at a time."
        if len(namespaces) >= MAX_IN_ALL:
            return f"This installation runs {MAX_IN_ALL} downloads at a time."
        return None
