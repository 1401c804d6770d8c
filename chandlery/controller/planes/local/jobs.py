"""A `Server`'s long steps. Each runs in a process of its own, which the controller polls."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

from chandlery.adapters.files import make_folder, read_tail, subprocess_user_options, write_private
from chandlery.adapters.supervisor import Program, ProgramStage
from chandlery.controller.planes.credentials import get_password
from chandlery.controller.planes.interface import DriverError, Engine, ServerUnreachableError
from chandlery.controller.planes.local import backups
from chandlery.controller.planes.local.layout import EngineLayout
from chandlery.controller.planes.local.logins import TENANTS_BLOCKED_FILE, list_logins
from chandlery.controller.planes.local.plane import LocalPlane, partial_path, remove_tree
from chandlery.controller.planes.local.server import Server, find_error_line
from chandlery.controller.planes.logins import ADMIN_LOGIN

_BACKUP_CONNECT_TIMEOUT_SECONDS = 30


@dataclass(frozen=True)
class LocalJobSpec:
    family: str
    engine: Engine
    target: Path
    """The folder that the job creates. It exists only once it is complete."""
    scratch: str = ""
    """The name of the scratch folder in which the job builds data. Empty for a backup."""
    backup: Path | None = None
    """The backup to restore that data from."""


JOB_SPEC_ADAPTER = TypeAdapter(LocalJobSpec)


def start_or_poll(plane: LocalPlane, name: str, spec: LocalJobSpec) -> bool:
    """Starts or polls the job, and returns whether it has finished."""
    file = (
        make_folder(plane.engine_folder(spec.engine.id), 0o711) / f"{spec.scratch or 'backup'}.json"
    )
    write_private(file, JOB_SPEC_ADAPTER.dump_json(spec).decode())
    command: list[str | Path] = [sys.executable, "-m", "chandlery.controller.families", file]
    stage = ProgramStage.APPLICATION
    limits = EngineLayout(plane, spec.engine).compute_limits(stage)
    job = Program(name, command, stage, inherit_environment=True, one_shot=True, limits=limits)
    running = False
    try:
        running = not plane.start_or_poll_job(job, spec.target.is_dir)
    finally:
        if not running:
            file.unlink()  # It holds the engine's passwords and keys.
    return not running


def run_job(spec: LocalJobSpec, server: Server, plane: LocalPlane) -> None:
    layout = EngineLayout(plane, spec.engine, spec.scratch)
    if spec.scratch:
        _create_data_folder(spec, server, layout)
        return
    deadline = time.monotonic() + _BACKUP_CONNECT_TIMEOUT_SECONDS
    _wait_for_login(
        server, layout, lambda: "The server does not answer." if time.monotonic() > deadline else ""
    )
    # The server may have been down when tenants were blocked.
    if layout.read_config(TENANTS_BLOCKED_FILE):
        server.apply_logins(layout, list_logins(layout, server.roles))
    remove_tree(partial := partial_path(spec.target))
    server.write_backup(layout, make_folder(partial))
    backups.finalize(partial, spec.target)


def _create_data_folder(spec: LocalJobSpec, server: Server, layout: EngineLayout) -> None:
    if spec.backup:
        backups.verify(spec.backup)
    remove_tree(layout.root)
    layout.make_engine_folder(layout.member_folder(1))
    layout.write_tls_files()
    if spec.backup:
        server.restore_files(layout, spec.backup)
        with _scratch_server(server, layout):
            server.apply_logins(layout, list_logins(layout, server.roles))
            server.load_backup(layout, spec.backup)
    else:
        server.initialise(layout)
    subprocess.run(["sync", "--file-system", layout.data_folder()], check=True)
    backups.fsync_path(layout.data_folder().rename(spec.target).parent)


@contextmanager
def _scratch_server(server: Server, layout: EngineLayout) -> Iterator[None]:
    command, log = (
        server.prepare_command(layout, 1, list_logins(layout, server.roles)),
        layout.root / "log",
    )

    def failure() -> str:
        return (
            ""
            if process.poll() is None
            else f"The server does not start: {find_error_line(read_tail(log, 8192))}"
        )

    with (
        log.open("w") as output,
        subprocess.Popen(
            command,
            stdout=output,
            stderr=output,
            env=layout.environment,
            cwd="/",
            **subprocess_user_options(layout.account),
        ) as process,
    ):
        try:
            _wait_for_login(server, layout, failure)
            yield
        finally:
            process.terminate()
    if process.returncode:
        raise DriverError(
            f"The server did not stop cleanly: {find_error_line(read_tail(log, 8192))}"
        )


def _wait_for_login(server: Server, layout: EngineLayout, failure: Callable[[], str]) -> None:
    while not (cause := failure()):
        with suppress(ServerUnreachableError):
            server.log_in(layout, ADMIN_LOGIN, get_password(layout.engine, ADMIN_LOGIN))
            return
        time.sleep(0.2)
    raise DriverError(cause)
