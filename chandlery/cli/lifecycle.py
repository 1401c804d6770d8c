"""`chandlery restart`, `down`, `upgrade` and `rollback`. Lazy imports keep `--help` quick."""

from pathlib import Path
from typing import Annotated

import typer

from chandlery.cli.backup import clean_up_on_signal
from chandlery.cli.failures import exit_on_error


def restart() -> None:
    """Restart Chandlery with the settings in the home's chandlery.env. Databases go on serving."""
    from chandlery.adapters.home import Home
    from chandlery.stack import control

    with exit_on_error():
        control.restart(Home.from_environment())


def down(
    *,
    keep_databases: Annotated[
        bool,
        typer.Option("--keep-databases", help="Leave them serving, for the next `up` to adopt."),
    ] = False,
) -> None:
    """Stop Chandlery and its databases. All data is kept."""
    from chandlery.adapters.home import Home
    from chandlery.stack import control

    with exit_on_error():
        control.down(Home.from_environment(), keep_databases=keep_databases)


def upgrade() -> None:
    """After installing a new version: back up, migrate and restart. Databases go on serving."""
    from chandlery.adapters.home import Home
    from chandlery.stack import control

    with exit_on_error(), clean_up_on_signal():
        control.upgrade(Home.from_environment())


def rollback(
    file: Annotated[
        Path | None,
        typer.Argument(help="A file in the home's upgrade-backups/. The default is the newest."),
    ] = None,
    *,
    force: Annotated[
        bool, typer.Option("--force", help="Even if services have changed since the backup.")
    ] = False,
) -> None:
    """Stop Chandlery, and put back its state from before an upgrade. Databases keep their data."""
    from chandlery.adapters.home import Home
    from chandlery.stack import control

    with exit_on_error(), clean_up_on_signal():
        control.roll_back(Home.from_environment(), file, force=force)
