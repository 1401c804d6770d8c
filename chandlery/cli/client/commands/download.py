"""`chandlery download`, which saves a service's data in the engine's portable format."""

import os
import re
import shlex
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO, Annotated

import typer
from rich.filesize import decimal
from rich.progress import FileSizeColumn, Progress, SpinnerColumn, TransferSpeedColumn
from urllib3 import BaseHTTPResponse
from urllib3.exceptions import HTTPError

from chandlery.cli.client.errors import CliError, ExitCode
from chandlery.cli.client.options import ProjectOption, ServiceName, flag
from chandlery.cli.client.projects import path_identifier, resolve_project
from chandlery.cli.client.terminal import get_console, print_message, print_success, safe_text

_STANDARD_OUTPUT = "-"
# Only a plain name is taken from the server, never a path.
_SUGGESTED_NAME = re.compile(r'filename="([a-z0-9][\w.-]{0,200})"', re.ASCII)


def download(
    name: ServiceName,
    *,
    file: Annotated[
        str | None,
        typer.Option(
            "--file",
            "-f",
            metavar="FILE",
            help="A file or a folder, or - for stdout. Default: a new file in this folder.",
        ),
    ] = None,
    force: Annotated[bool, flag("--force", help="Replace the file if it exists.")] = False,
    project: ProjectOption = None,
) -> None:
    """Download a service's data in the engine's portable format."""
    target = Path(file or ".")
    if file != _STANDARD_OUTPUT:
        _check_target(target, force=force)
    elif sys.stdout.isatty():
        raise CliError(ExitCode.USAGE, "A dump is not for a terminal. Redirect it, or name a file.")
    client = resolve_project(project)
    path = client.path("services", path_identifier(client.get_service(name)), "download")
    with closing(client.api.open_download(path)) as response:
        if file == _STANDARD_OUTPUT:
            _copy(response, sys.stdout.buffer, name, "What was written is incomplete.")
            return
        if target.is_dir():
            suggested = _SUGGESTED_NAME.search(response.headers.get("Content-Disposition", ""))
            target /= suggested[1] if suggested else f"{name}.dump"
            _check_target(target, force=force)
        with _whole_file(target, force=force) as stream:
            size = _copy(response, stream, name, "No file was written.")
    print_success(f"Wrote {target} ({decimal(size)}).")
    if command := response.headers.get("Chandlery-Load-Command"):
        command = command.replace("FILE", shlex.quote(str(target)))
        print_message(safe_text("Load it elsewhere with: ", "dim"), safe_text(command, "cyan"))


def _check_target(target: Path, *, force: bool) -> None:
    folder = target if target.is_dir() else target.parent
    if not folder.is_dir():
        raise CliError(ExitCode.USAGE, f"There is no folder {folder}.")
    if target != folder and target.exists() and not target.is_file():
        raise CliError(ExitCode.USAGE, f"{target} is not a regular file. For a pipe, use --file -.")
    if target != folder and os.path.lexists(target) and not force:
        raise _exists_error(target)
    if not os.access(folder, os.W_OK | os.X_OK):
        raise CliError(ExitCode.USAGE, f"You cannot write to the folder {folder}.")


def _exists_error(target: Path) -> CliError:
    return CliError(ExitCode.USAGE, f"{target} exists. Name another file, or add --force.")


@contextmanager
def _whole_file(target: Path, *, force: bool) -> Iterator[IO[bytes]]:
    """Yields a private file, which gets the target's name only if the block succeeds."""
    # By default these would end the process without removing the partial file.
    handlers = {
        number: signal.signal(number, lambda received, _: sys.exit(128 + received))
        for number in (signal.SIGTERM, signal.SIGHUP)
        if signal.getsignal(number) is signal.SIG_DFL
    }
    descriptor, partial = tempfile.mkstemp(".partial", ".chandlery-", target.parent)
    try:
        with os.fdopen(descriptor, "wb") as stream:
            yield stream
            stream.flush()
            os.fsync(descriptor)
        if not force:
            try:
                # Claims the name, which may have been taken meanwhile. Not every disk has links.
                target.touch(0o600, exist_ok=False)
            except FileExistsError as error:
                raise _exists_error(target) from error
        Path(partial).replace(target)
    finally:
        Path(partial).unlink(missing_ok=True)
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _copy(response: BaseHTTPResponse, stream: IO[bytes], name: str, consequence: str) -> int:
    """Copies the dump and returns its size."""
    columns = (SpinnerColumn(), "Downloading", FileSizeColumn(), TransferSpeedColumn())
    console, size = get_console(stderr=True), 0
    with Progress(
        *columns,
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    ) as progress:
        task = progress.add_task("", total=None)
        try:
            for chunk in response.stream(2**16):
                size += stream.write(chunk)
                progress.update(task, completed=size)
        except HTTPError as error:
            message = (
                f"The download of {name} was cut short after {decimal(size)}. {consequence}"
                " The service's Events tab has the cause."
            )
            raise CliError(ExitCode.FAILED, message) from error
    return size
