"""When requests run: a provider's commands, the tenant's consent, and change freezes."""

from datetime import UTC, datetime
from typing import Annotated

import typer

from chandlery.cli.client import options, sheets
from chandlery.cli.client.api import Api, path_of
from chandlery.cli.client.commands.approvals import Request, find_request, place_of
from chandlery.cli.client.exits import Exit, Failure
from chandlery.cli.client.json_files import Json
from chandlery.cli.client.logins import current_login
from chandlery.cli.client.projects import open_project
from chandlery.cli.client.terminal import Format, done, emit, say, table
from chandlery.cli.client.wording import coloured, exactly

_TIME = "Such as 2030-01-31T03:00. In UTC, unless it ends in an offset such as +09:00."
Note = Annotated[str, typer.Option(metavar="TEXT", help="To the tenant.")]


def schedule(*, output: options.Output = Format.TABLE) -> None:
    """List what waits for a window, a set time or the end of a freeze."""
    listed = Api(current_login()).list_all("schedule")
    rows = [
        (place_of(each), each["title"], coloured(each["state"]), sheets.start_of(each["preview"]))
        for each in listed
    ]
    emit(listed, output, lambda: table(("Request", "Operation", "State", "Starts"), rows))
    if output is Format.TABLE and not listed:
        say("Nothing is scheduled.")


def run_now(
    request: Request,
    *,
    note: Note = "",
    dry_run: options.DryRun = False,
    output: options.Output = Format.TABLE,
) -> None:
    """Start an approved request. If the tenant asked for the window, they must agree."""
    _change(request, "run-now", {"note": note}, dry_run, output)


def reschedule(
    request: Request,
    *,
    at: Annotated[str, typer.Option(metavar="TIME", help=_TIME)],
    note: Note = "",
    dry_run: options.DryRun = False,
    output: options.Output = Format.TABLE,
) -> None:
    """Set another time for an approved request."""
    _change(request, "reschedule", {"runAt": _time(at, "--at"), "note": note}, dry_run, output)


def cancel(
    request: Request,
    *,
    note: Annotated[str, typer.Option(metavar="TEXT", help="Why, for the tenant.")],
    dry_run: options.DryRun = False,
    output: options.Output = Format.TABLE,
) -> None:
    """Cancel a request that has not started."""
    _change(request, "cancel", {"note": note}, dry_run, output)


def consent(
    operation: Annotated[
        str, typer.Argument(metavar="OPERATION", help="The name that `describe` suggests.")
    ],
    *,
    at: Annotated[str | None, typer.Option(metavar="TIME", help="Agree only to this time.")] = None,
    project: options.InProject = None,
    dry_run: options.DryRun = False,
    output: options.Output = Format.TABLE,
) -> None:
    """Agree to the time outside your maintenance window that a provider proposes."""
    here = open_project(project)
    found = here.api.get(here.path("operations", operation))
    if not found["runAt"]:
        raise Failure(Exit.FAILED, f"No provider has proposed a time for “{found['title']}”.")
    body = {"runAt": _time(at, "--at") if at else found["runAt"]}
    path = here.path("operations", operation, "consent")
    agreed = here.api.send("POST", path, body, etag=found["etag"], dry_run=dry_run)
    _report(f"Agreed to run “{agreed['title']}” on {exactly(agreed['runAt'])}.", dry_run)
    emit(agreed, output, lambda: None)


def list_freezes(
    *, project: options.InProject = None, output: options.Output = Format.TABLE
) -> None:
    """List current and future freezes: your project's, or for staff all of them."""
    api = Api(current_login())
    if api.me["staffRole"] and not project:
        listed, headings = api.list_all("freezes"), ["Name", "Covers"]
        rows = [[each["name"], each["organization"] or "The fleet"] for each in listed]
    else:
        listed, headings = open_project(project, api).list_all("freezes"), []
        rows = [[] for _ in listed]
    for row, freeze in zip(rows, listed, strict=True):
        row += [exactly(freeze["startsAt"]), exactly(freeze["endsAt"]), freeze["reason"]]
    emit(listed, output, lambda: table([*headings, "Starts", "Ends", "Reason"], rows))
    if output is Format.TABLE and not listed:
        say("There is no change freeze.")


def declare(
    *,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why. Tenants read this.")],
    until: Annotated[str, typer.Option(metavar="TIME", help=_TIME)],
    start: Annotated[
        str | None, typer.Option("--from", metavar="TIME", help="Default: now.")
    ] = None,
    organization: Annotated[
        str, typer.Option(metavar="SLUG", help="Default: the whole fleet.")
    ] = "",
    key: options.Key = None,
    dry_run: options.DryRun = False,
    output: options.Output = Format.TABLE,
) -> None:
    """Declare a period in which nothing disruptive starts, except a failover."""
    body = {
        "reason": reason,
        "startsAt": _time(start, "--from") if start else None,
        "endsAt": _time(until, "--until"),
        "organization": organization,
    }
    freeze = Api(current_login()).send("POST", "freezes", body, key=key, dry_run=dry_run)
    period = f"from {exactly(freeze['startsAt'])} to {exactly(freeze['endsAt'])}"
    _report(f"Declared {freeze['name']} for {organization or 'the fleet'}, {period}.", dry_run)
    emit(freeze, output, lambda: None)


def lift(
    name: Annotated[str, typer.Argument(metavar="FREEZE", help="As `freezes list` shows it.")],
    *,
    dry_run: options.DryRun = False,
    output: options.Output = Format.TABLE,
) -> None:
    """Lift a freeze. What it has held back may start at once."""
    freeze = Api(current_login()).send("DELETE", path_of("freezes", name), dry_run=dry_run)
    _report(f"Lifted {name}.", dry_run)
    emit(freeze, output, lambda: None)


def _change(request: str, verb: str, body: Json, dry_run: bool, output: Format) -> None:
    api = Api(current_login())
    found = find_request(api, request, "schedule")
    path = path_of("approvals", found["project"], found["name"], verb)
    changed = api.send("POST", path, body, etag=found["etag"], dry_run=dry_run)
    what = f"“{changed['title']}” for {changed['service']} in {changed['project']}"
    if changed["cancelNote"]:
        outcome = f"Cancelled {what}."
    elif changed["preview"] and changed["preview"]["proposedStart"]:
        outcome = f"Asked the project to agree to run {what} on {exactly(changed['runAt'])}."
    else:
        outcome = f"Set {what} to start on {exactly(changed['runAt'])}."
    if output is Format.TABLE and not changed["cancelNote"] and changed["preview"]:
        sheets.show_preview(changed["preview"])
    _report(outcome, dry_run)
    emit(changed, output, lambda: None)


def _report(outcome: str, dry_run: bool) -> None:
    done(f"Dry run, so nothing was changed. Otherwise: {outcome}" if dry_run else outcome)


def _time(typed: str, option: str) -> str:
    try:
        moment = datetime.fromisoformat(typed)
    except ValueError:
        raise Failure(Exit.USAGE, f"{option} takes a date and time. {_TIME}") from None
    return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).isoformat()
