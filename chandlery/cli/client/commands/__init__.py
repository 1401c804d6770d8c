"""Registers the client's commands. Each module holds one command, or a few related ones."""

from collections.abc import Callable
from functools import wraps

import typer

from chandlery.cli.client.commands import (
    approvals,
    clean_up,
    connect,
    create,
    delete,
    download,
    edit,
    login,
    operate,
    read,
    schedule,
)
from chandlery.cli.client.errors import CliError
from chandlery.cli.client.terminal import print_message, safe_text
from chandlery.cli.failures import exit_on_error

_ACCOUNT_PANEL, _SERVICES_PANEL = "Your account", "Services"


def register_commands(app: typer.Typer) -> None:
    def add(command: Callable[..., None], panel: str, name: str | None = None) -> None:
        app.command(name, rich_help_panel=panel)(_with_error_handling(command))

    add(login.login, _ACCOUNT_PANEL)
    add(login.logout, _ACCOUNT_PANEL)
    add(login.project, _ACCOUNT_PANEL)
    add(read.marketplace, _SERVICES_PANEL)
    add(create.create, _SERVICES_PANEL)
    add(read.list_services, _SERVICES_PANEL, "list")
    add(read.describe, _SERVICES_PANEL)
    add(connect.connect, _SERVICES_PANEL)
    add(connect.env, _SERVICES_PANEL)
    add(download.download, _SERVICES_PANEL)
    add(edit.edit, _SERVICES_PANEL)
    add(operate.operate, _SERVICES_PANEL)
    add(clean_up.clean_up, _SERVICES_PANEL)
    add(schedule.consent, _SERVICES_PANEL)
    add(delete.delete, _SERVICES_PANEL)
    queue = typer.Typer(help="For providers: decide on tenants' requests.", no_args_is_help=True)
    queue.command("list")(_with_error_handling(approvals.list_pending))
    for command in (
        *(approvals.show, approvals.approve, approvals.reject),
        *(schedule.schedule, schedule.run_now, schedule.reschedule, schedule.cancel),
    ):
        queue.command()(_with_error_handling(command))
    app.add_typer(queue, name="approvals", rich_help_panel=_SERVICES_PANEL)
    freezes = typer.Typer(help="Periods in which nothing disruptive starts.", no_args_is_help=True)
    freezes.command("list")(_with_error_handling(schedule.list_freezes))
    freezes.command()(_with_error_handling(schedule.declare))
    freezes.command()(_with_error_handling(schedule.lift))
    app.add_typer(freezes, name="freezes", rich_help_panel=_SERVICES_PANEL)


def _with_error_handling(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def run(**arguments: object) -> None:
        with exit_on_error():
            try:
                command(**arguments)
            except CliError as failure:
                reason = f" ({failure.reason})" if failure.reason else ""
                print_message(
                    safe_text("chandlery: ", "red"), str(failure), safe_text(reason, "dim")
                )
                raise typer.Exit(failure.code) from failure

    return run
