"""Connects code that writes a stream to code that reads one, with flat memory."""

import fcntl
import io
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

_BUFFER_BYTES = 2**20


class _ReadEnd(io.RawIOBase):
    def __init__(self, descriptor: int) -> None:
        self._file = io.FileIO(descriptor)
        self.error: BaseException | None = None

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not (count := self._file.readinto(buffer)) and self.error:
            raise self.error
        return count or 0

    def close(self) -> None:
        self._file.close()
        super().close()


@contextmanager
def read_output(write: Callable[[IO[bytes]], object]) -> Iterator[IO[bytes]]:
    """Runs `write` on a thread, and yields what it writes.

    If `write` fails, the reader gets its error in place of the end of the stream.
    """
    read_descriptor, write_descriptor = os.pipe()
    with suppress(OSError):  # Only faster. The kernel limits a user's large pipes.
        fcntl.fcntl(write_descriptor, fcntl.F_SETPIPE_SZ, _BUFFER_BYTES)
    end = _ReadEnd(read_descriptor)

    def run() -> None:
        try:
            with os.fdopen(write_descriptor, "wb", _BUFFER_BYTES, closefd=False) as output:
                write(output)
        except BaseException as error:
            end.error = error
        finally:
            os.close(write_descriptor)

    thread = threading.Thread(target=run, name="pipe", daemon=True)
    thread.start()
    try:
        with io.BufferedReader(end, _BUFFER_BYTES) as reader:
            yield reader
    finally:
        thread.join()
