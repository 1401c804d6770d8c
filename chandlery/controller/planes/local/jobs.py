"""A `Server`'s long steps. Each runs in a process of its own, which the controller polls."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter

from chandlery.adapters.files import as_account, make_folder, tail, write_private
from chandlery.adapters.supervisor import Program, Stage
from chandlery.controller.planes.credentials import password
from chandlery.controller.planes.interface import DriverError, Engine
from chandlery.controller.planes.local import backups
from chandlery.controller.planes.local.layout import Layout
from chandlery.controller.planes.local.plane import LocalPlane, draft_of, remove_tree
from chandlery.controller.planes.local.server import Server, Unreachable, cause_in
from chandlery.controller.planes.logins import ADMIN, GATE, logins_of

_BACKUP_PATIENCE_SECONDS = 30


@dataclass(frozen=True)
class Order:
    family: str
    engine: Engine
    whole: Path
    """What the job makes. It exists only once it is complete."""
    scratch: str = ""
    """Where it makes an engine's data. Empty for a backup."""
    backup: Path | None = None
    """What it fills that data from."""


AS_JSON = TypeAdapter(Order)


def done(plane: LocalPlane, name: str, order: Order) -> bool:
    """Starts or polls it."""
    file = (
        make_folder(plane.engine_folder(order.engine.id), 0o711)
        / f"{order.scratch or 'backup'}.json"
    )
    write_private(file, AS_JSON.dump_json(order).decode())
    command: list[str | Path] = [sys.executable, "-m", "chandlery.controller.families", file]
    job = Program(name, command, Stage.APPLICATION, inherit_environment=True, one_shot=True)
    running = False
    try:
        running = not plane.start_or_poll_job(job, order.whole.is_dir)
    finally:
        if not running:
            file.unlink()  # It holds the engine's passwords and keys.
    return not running


def carry_out(order: Order, server: Server, plane: LocalPlane) -> None:
    layout = Layout(plane, order.engine, order.scratch)
    if order.scratch:
        _make_data(order, server, layout)
        return
    deadline = time.monotonic() + _BACKUP_PATIENCE_SECONDS
    _await(server, layout, lambda: "It does not answer." if time.monotonic() > deadline else "")
    if layout.read_config(GATE):  # It may have been down when tenants were shut out.
        server.apply_logins(layout, logins_of(layout, server.roles))
    remove_tree(draft := draft_of(order.whole))
    server.write_backup(layout, make_folder(draft))
    backups.seal(draft, order.whole)


def _make_data(order: Order, server: Server, layout: Layout) -> None:
    if order.backup:
        backups.verify(order.backup)
    remove_tree(layout.root)
    layout.make_engine_folder(layout.member_folder(1))
    layout.write_tls_files()
    if order.backup:
        server.restore_files(layout, order.backup)
        with _running(server, layout):
            server.apply_logins(layout, logins_of(layout, server.roles))
            server.load_backup(layout, order.backup)
    else:
        server.initialise(layout)
    subprocess.run(["sync", "--file-system", layout.data_folder()], check=True)
    backups.flush(layout.data_folder().rename(order.whole).parent)


@contextmanager
def _running(server: Server, layout: Layout) -> Iterator[None]:
    command, log = (
        server.prepare_command(layout, 1, logins_of(layout, server.roles)),
        layout.root / "log",
    )

    def failure() -> str:
        return "" if process.poll() is None else f"It does not start: {cause_in(tail(log, 8192))}"

    with (
        log.open("w") as output,
        subprocess.Popen(
            command,
            stdout=output,
            stderr=output,
            env=layout.environment,
            cwd="/",
            **as_account(layout.plane.account),
        ) as process,
    ):
        try:
            _await(server, layout, failure)
            yield
        finally:
            process.terminate()
    if process.returncode:
        raise DriverError(f"It did not stop cleanly: {cause_in(tail(log, 8192))}")


def _await(server: Server, layout: Layout, failure: Callable[[], str]) -> None:
    while not (cause := failure()):
        with suppress(Unreachable):
            server.log_in(layout, ADMIN, password(layout.engine, ADMIN))
            return
        time.sleep(0.2)
    raise DriverError(cause)
