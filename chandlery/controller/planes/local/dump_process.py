"""Runs an engine's dump program, and streams what it writes."""

import os
import selectors
import subprocess
from collections.abc import Mapping

from chandlery.adapters.dump_transfer import CHUNK_BYTES, DumpChunks
from chandlery.adapters.files import subprocess_user_options
from chandlery.controller.planes.interface import DriverError
from chandlery.controller.planes.local.layout import EngineLayout
from chandlery.controller.planes.local.server import Command, find_error_line

_MAX_LOG_BYTES = 2**14


def stream_output(
    layout: EngineLayout, command: Command, variables: Mapping[str, str] | None = None
) -> DumpChunks:
    """Runs a command as the engine's user, at low priority. Passwords belong in `variables`."""
    log = b""
    with (
        subprocess.Popen(
            ["nice", *command],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env={**layout.environment, **(variables or {})},
            cwd="/",
            **subprocess_user_options(layout.account),
        ) as process,
        selectors.DefaultSelector() as selector,
    ):
        try:
            for pipe in (process.stdout, process.stderr):
                assert pipe is not None
                selector.register(pipe, selectors.EVENT_READ)
            while selector.get_map():
                output = b""
                for key, _ in selector.select(timeout=1):
                    if not (data := os.read(key.fd, CHUNK_BYTES)):
                        selector.unregister(key.fileobj)
                    elif key.fileobj is process.stdout:
                        output = data
                    else:
                        log = (log + data)[-_MAX_LOG_BYTES:]
                yield output
            process.wait()
        finally:
            process.kill()
    if process.returncode < 0:
        raise DriverError(f"The dump program was ended by signal {-process.returncode}.")
    if process.returncode:
        raise DriverError(layout.plane.redact_paths(find_error_line(log.decode(errors="replace"))))
