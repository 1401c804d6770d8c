"""When requests run: a provider's commands, the tenant's consent, and change freezes."""

from datetime import UTC, datetime
from typing import Annotated

import typer

from chandlery.cli.client import details, options
from chandlery.cli.client.api import ApiClient, build_path
from chandlery.cli.client.commands.approvals import RequestArgument, find_request
from chandlery.cli.client.errors import CliError, ExitCode
from chandlery.cli.client.formatters import colourize, format_absolute_time, qualified_name
from chandlery.cli.client.json_input import Json
from chandlery.cli.client.logins import current_login
from chandlery.cli.client.projects import resolve_project
from chandlery.cli.client.terminal import (
    OutputFormat,
    print_message,
    print_result,
    print_success,
    print_table,
)

_TIME_HELP = "Such as 2030-01-31T03:00. In UTC, unless it ends in an offset such as +09:00."
NoteOption = Annotated[str, typer.Option(metavar="TEXT", help="To the tenant.")]


def schedule(*, output: options.Output = OutputFormat.TABLE) -> None:
    """List what waits for a window, a set time or the end of a freeze."""
    operations = ApiClient(current_login()).list_all("schedule")
    rows = [
        (
            qualified_name(operation),
            operation["title"],
            colourize(operation["state"]),
            details.format_start(operation["preview"]),
        )
        for operation in operations
    ]
    headings = ("Request", "Operation", "State", "Starts")
    print_result(operations, output, lambda: print_table(headings, rows))
    if output is OutputFormat.TABLE and not operations:
        print_message("Nothing is scheduled.")


def run_now(
    request: RequestArgument,
    *,
    note: NoteOption = "",
    dry_run: options.DryRun = False,
    output: options.Output = OutputFormat.TABLE,
) -> None:
    """Start an approved request. If the tenant asked for the window, they must agree."""
    _send_schedule_change(request, "run-now", {"note": note}, dry_run, output)


def reschedule(
    request: RequestArgument,
    *,
    at: Annotated[str, typer.Option(metavar="TIME", help=_TIME_HELP)],
    note: NoteOption = "",
    dry_run: options.DryRun = False,
    output: options.Output = OutputFormat.TABLE,
) -> None:
    """Set another time for an approved request."""
    body = {"runAt": _parse_time(at, "--at"), "note": note}
    _send_schedule_change(request, "reschedule", body, dry_run, output)


def cancel(
    request: RequestArgument,
    *,
    note: Annotated[str, typer.Option(metavar="TEXT", help="Why, for the tenant.")],
    dry_run: options.DryRun = False,
    output: options.Output = OutputFormat.TABLE,
) -> None:
    """Cancel a request that has not started."""
    _send_schedule_change(request, "cancel", {"note": note}, dry_run, output)


def consent(
    operation: Annotated[
        str, typer.Argument(metavar="OPERATION", help="The name that `describe` suggests.")
    ],
    *,
    at: Annotated[str | None, typer.Option(metavar="TIME", help="Agree only to this time.")] = None,
    project: options.ProjectOption = None,
    dry_run: options.DryRun = False,
    output: options.Output = OutputFormat.TABLE,
) -> None:
    """Agree to the time outside your maintenance window that a provider proposes."""
    client = resolve_project(project)
    current = client.api.get(client.path("operations", operation))
    if not current["runAt"]:
        raise CliError(
            ExitCode.REFUSED, f"No provider has proposed a time for “{current['title']}”."
        )
    body = {"runAt": _parse_time(at, "--at") if at else current["runAt"]}
    path = client.path("operations", operation, "consent")
    agreed = client.api.send("POST", path, body, etag=current["etag"], dry_run=dry_run)
    time = format_absolute_time(agreed["runAt"])
    _print_outcome(f"Agreed to run “{agreed['title']}” on {time}.", dry_run)
    print_result(agreed, output, lambda: None)


def list_freezes(
    *, project: options.ProjectOption = None, output: options.Output = OutputFormat.TABLE
) -> None:
    """List current and future freezes: your project's, or for staff all of them."""
    api = ApiClient(current_login())
    if api.me["staffRole"] and not project:
        freezes, headings = api.list_all("freezes"), ["Name", "Covers"]
        rows = [[freeze["name"], freeze["organization"] or "The fleet"] for freeze in freezes]
    else:
        freezes, headings = resolve_project(project, api).list_all("freezes"), []
        rows = [[] for _ in freezes]
    for row, freeze in zip(rows, freezes, strict=True):
        starts, ends = map(format_absolute_time, (freeze["startsAt"], freeze["endsAt"]))
        row += [starts, ends, freeze["reason"]]
    headings += ["Starts", "Ends", "Reason"]
    print_result(freezes, output, lambda: print_table(headings, rows))
    if output is OutputFormat.TABLE and not freezes:
        print_message("There is no change freeze.")


def declare(
    *,
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why. Tenants read this.")],
    until: Annotated[str, typer.Option(metavar="TIME", help=_TIME_HELP)],
    start: Annotated[
        str | None, typer.Option("--from", metavar="TIME", help="Default: now.")
    ] = None,
    organization: Annotated[
        str, typer.Option(metavar="SLUG", help="Default: the whole fleet.")
    ] = "",
    key: options.IdempotencyKey = None,
    dry_run: options.DryRun = False,
    output: options.Output = OutputFormat.TABLE,
) -> None:
    """Declare a period in which nothing disruptive starts, except a failover."""
    body = {
        "reason": reason,
        "startsAt": _parse_time(start, "--from") if start else None,
        "endsAt": _parse_time(until, "--until"),
        "organization": organization,
    }
    freeze = ApiClient(current_login()).send("POST", "freezes", body, key=key, dry_run=dry_run)
    starts, ends = map(format_absolute_time, (freeze["startsAt"], freeze["endsAt"]))
    scope = organization or "the fleet"
    _print_outcome(f"Declared {freeze['name']} for {scope}, from {starts} to {ends}.", dry_run)
    print_result(freeze, output, lambda: None)


def lift(
    name: Annotated[str, typer.Argument(metavar="FREEZE", help="As `freezes list` shows it.")],
    *,
    dry_run: options.DryRun = False,
    output: options.Output = OutputFormat.TABLE,
) -> None:
    """Lift a freeze. What it has held back may start at once."""
    freeze = ApiClient(current_login()).send("DELETE", build_path("freezes", name), dry_run=dry_run)
    _print_outcome(f"Lifted {name}.", dry_run)
    print_result(freeze, output, lambda: None)


def _send_schedule_change(
    request: str, verb: str, body: Json, dry_run: bool, output: OutputFormat
) -> None:
    api = ApiClient(current_login())
    operation = find_request(api, request, "schedule")
    path = build_path("approvals", operation["project"], operation["name"], verb)
    changed = api.send("POST", path, body, etag=operation["etag"], dry_run=dry_run)
    what = f"“{changed['title']}” for {changed['service']} in {changed['project']}"
    if changed["cancelNote"]:
        outcome = f"Cancelled {what}."
    elif changed["preview"] and changed["preview"]["proposedStart"]:
        outcome = (
            f"Asked the project to agree to run {what} on {format_absolute_time(changed['runAt'])}."
        )
    else:
        outcome = f"Set {what} to start on {format_absolute_time(changed['runAt'])}."
    if output is OutputFormat.TABLE and not changed["cancelNote"] and changed["preview"]:
        details.show_preview(changed["preview"])
    _print_outcome(outcome, dry_run)
    print_result(changed, output, lambda: None)


def _print_outcome(outcome: str, dry_run: bool) -> None:
    print_success(f"Dry run, so nothing was changed. Otherwise: {outcome}" if dry_run else outcome)


def _parse_time(text: str, option: str) -> str:
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        raise CliError(ExitCode.USAGE, f"{option} takes a date and time. {_TIME_HELP}") from None
    return (time if time.tzinfo else time.replace(tzinfo=UTC)).isoformat()
