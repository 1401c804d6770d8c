"""`chandlery recover` and `rebuild`. They import lazily, so that `--help` answers at once."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from chandlery.cli.backup import clean_up_on_signal
from chandlery.cli.failures import exit_on_error
from chandlery.contract.errors import ChandleryError

_KEY_VARIABLE = "CHANDLERY_RECOVERY_KEY"


def recover(
    *,
    endpoint: Annotated[str, typer.Option(metavar="URL", help="The backup store's address.")],
    bucket: Annotated[str, typer.Option(metavar="NAME", help="The provider's bucket.")],
    region: Annotated[str, typer.Option(help="The bucket's region.")] = "us-east-1",
    ca_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The store's private CA, in PEM.")
    ] = None,
    key_file: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help=f"The recovery key. Default: {_KEY_VARIABLE}, or a prompt."
        ),
    ] = None,
    list_copies: Annotated[
        bool, typer.Option("--list", help="Only list the store's copies of the state.")
    ] = False,
    state: Annotated[
        str | None, typer.Option(metavar="NAME", help="Use this copy, and not the newest.")
    ] = None,
    move_taken_ports: Annotated[
        bool, typer.Option("--move-taken-ports", help="Replace ports that are in use here.")
    ] = False,
    drill: Annotated[
        bool, typer.Option("--drill", help="Only read the store, and leave it to the real server.")
    ] = False,
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="The console's port, if it is to change.")
    ] = None,
    public_host: Annotated[
        str | None, typer.Option(metavar="NAME", help="The server's name, if it has changed.")
    ] = None,
    no_start: Annotated[
        bool, typer.Option("--no-start", help="Leave the start to `up` or `systemd install`.")
    ] = False,
) -> None:
    """Bring a lost installation back from its backup store into a new CHANDLERY_HOME, and run it.

    The store's keys come from AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or a prompt.
    """
    from chandlery.adapters.encrypted_store import EncryptedStore
    from chandlery.adapters.home import Home
    from chandlery.adapters.network import parse_public_host
    from chandlery.adapters.package_data import IMPORT_ROOT
    from chandlery.adapters.recovery_key import RecoveryKey
    from chandlery.adapters.s3 import S3_ACCESS_KEY_ID, S3_SECRET_ACCESS_KEY
    from chandlery.cli.store_access import read_bucket
    from chandlery.stack.backup.state import is_embedded
    from chandlery.stack.recovery import recover as recovery

    with exit_on_error(), clean_up_on_signal():
        home, arguments = Home.from_environment(), [f"--port={port}"] if port else []
        if public_host is not None:
            arguments.append(f"--public-host={parse_public_host(public_host)}")
        if no_start and arguments:
            raise ChandleryError("With --no-start, give --port and --public-host to `up`.")
        if not list_copies:
            recovery.check_home(home)
        store = EncryptedStore(
            read_bucket(endpoint, bucket, region, ca_file), RecoveryKey.parse(_read_key(key_file))
        )
        if list_copies:
            print(*(copy.name for copy in recovery.list_copies(store)), sep="\n")
            return
        recovery.recover(home, store, recovery.RecoverOptions(state, move_taken_ports, drill))
        if no_start or not is_embedded(home):
            start = "chandlery up" if is_embedded(home) else "chandlery up --kubeconfig FILE"
            print(f"Start {home.root} with `{start}`, which rebuilds the services.")
            return
        sys.stdout.flush()
        keys = (_KEY_VARIABLE, S3_ACCESS_KEY_ID, S3_SECRET_ACCESS_KEY)
        environment = {name: value for name, value in os.environ.items() if name not in keys}
        environment["PYTHONPATH"] = str(IMPORT_ROOT)
        # As a command of its own, since `chandlery restart` runs this process's command again.
        command = [sys.executable, "-P", "-m", "chandlery.cli", "up", *arguments]
        os.execve(sys.executable, command, environment)  # noqa: S606


def _read_key(file: Path | None) -> str:
    if file:
        try:
            return file.read_text("utf-8-sig")
        except UnicodeDecodeError:
            raise ChandleryError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    if text := os.environ.get(_KEY_VARIABLE, "").strip():
        return text
    if not sys.stdin.isatty():
        raise ChandleryError(
            f"Give --key-file, set {_KEY_VARIABLE}, or run this in a terminal to be asked for the"
            " recovery key."
        )
    return str(typer.prompt("Recovery key", hide_input=True, err=True))


def rebuild(
    service: Annotated[
        str | None,
        typer.Argument(metavar="[PROJECT/NAME]", help="A service that was not recovered."),
    ] = None,
    *,
    empty: Annotated[
        bool, typer.Option("--empty", help="Give up its data, but keep its ports and passwords.")
    ] = False,
) -> None:
    """Show what a recovery has brought back, or try a service again that it has not."""
    from chandlery.adapters.home import Home
    from chandlery.controller.planes.recovery_log import RecoveryLog, Stage
    from chandlery.stack import control
    from chandlery.stack.recovery import recover as recovery
    from chandlery.stack.recovery import report

    with exit_on_error():
        control.check_owner(home := Home.from_environment())
        report.require_recovery(home)
        if service:
            print(recovery.rebuild_again(home, service, empty=empty))
            return
        if empty:
            raise ChandleryError("--empty needs a service, as PROJECT/NAME.")
        rebuilds = RecoveryLog(home).list_rebuilds()
        print(*map(report.describe, rebuilds), report.summarise(rebuilds), sep="\n")
        if any(each.stage is not Stage.DONE for each in rebuilds):
            raise typer.Exit(1)
