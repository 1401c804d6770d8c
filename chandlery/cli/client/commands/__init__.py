"""One module a subcommand, or a few that belong together."""

from collections.abc import Callable
from functools import wraps

import typer

from chandlery.cli.client.commands import (
    approvals,
    connect,
    create,
    delete,
    login,
    looking,
    operate,
    schedule,
)
from chandlery.cli.client.exits import Failure
from chandlery.cli.client.terminal import say, text
from chandlery.cli.failures import one_line_failures

_ACCOUNT, _SERVICES = "Your account", "Services"


def add_to(app: typer.Typer) -> None:
    def add(command: Callable[..., None], panel: str, name: str | None = None) -> None:
        app.command(name, rich_help_panel=panel)(_reporting(command))

    add(login.login, _ACCOUNT)
    add(login.logout, _ACCOUNT)
    add(login.project, _ACCOUNT)
    add(looking.marketplace, _SERVICES)
    add(create.create, _SERVICES)
    add(looking.list_services, _SERVICES, "list")
    add(looking.describe, _SERVICES)
    add(connect.connect, _SERVICES)
    add(connect.env, _SERVICES)
    add(operate.operate, _SERVICES)
    add(schedule.consent, _SERVICES)
    add(delete.delete, _SERVICES)
    queue = typer.Typer(help="For providers: decide on tenants' requests.", no_args_is_help=True)
    queue.command("list")(_reporting(approvals.list_waiting))
    for command in (
        *(approvals.show, approvals.approve, approvals.reject),
        *(schedule.schedule, schedule.run_now, schedule.reschedule, schedule.cancel),
    ):
        queue.command()(_reporting(command))
    app.add_typer(queue, name="approvals", rich_help_panel=_SERVICES)
    freezes = typer.Typer(help="Periods in which nothing disruptive starts.", no_args_is_help=True)
    freezes.command("list")(_reporting(schedule.list_freezes))
    freezes.command()(_reporting(schedule.declare))
    freezes.command()(_reporting(schedule.lift))
    app.add_typer(freezes, name="freezes", rich_help_panel=_SERVICES)


def _reporting(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def run(**arguments: object) -> None:
        with one_line_failures():
            try:
                command(**arguments)
            except Failure as failure:
                reason = f" ({failure.reason})" if failure.reason else ""
                say(text("chandlery: ", "red"), str(failure), text(reason, "dim"))
                raise typer.Exit(failure.code) from failure

    return run
