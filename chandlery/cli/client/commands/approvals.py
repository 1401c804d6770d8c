"""`chandlery approvals`: a provider lists, approves and rejects tenants' requests."""

from typing import Annotated

import typer

from chandlery.cli.client import completion, details, options
from chandlery.cli.client.api import ApiClient, build_path
from chandlery.cli.client.errors import CliError, ExitCode
from chandlery.cli.client.formatters import colourize, format_relative_time, qualified_name
from chandlery.cli.client.json_input import Json
from chandlery.cli.client.logins import current_login
from chandlery.cli.client.polling import wait_until_finished
from chandlery.cli.client.projects import ProjectClient, get_names, not_found_error
from chandlery.cli.client.terminal import (
    OutputFormat,
    print_message,
    print_result,
    print_success,
    print_table,
    suggest_commands,
)

RequestArgument = Annotated[
    str,
    typer.Argument(
        metavar="REQUEST",
        help="PROJECT/NAME, as `approvals list` shows it.",
        autocompletion=completion.complete_requests,
    ),
]


def list_pending(*, output: options.Output = OutputFormat.TABLE) -> None:
    """List the requests that await a decision: urgent ones, then the oldest."""
    waiting = ApiClient(current_login()).list_all("approvals")
    rows = [
        (
            qualified_name(operation),
            operation["title"],
            colourize(operation["risk"] or ""),
            format_relative_time(operation["createdAt"]),
        )
        for operation in waiting
    ]
    headings = ("Request", "Operation", "Risk", "Asked")
    print_result(waiting, output, lambda: print_table(headings, rows))
    if output is OutputFormat.TABLE and waiting:
        suggest_commands(("Look at one", f"approvals show {qualified_name(waiting[0])}"))
    elif output is OutputFormat.TABLE:
        print_message("Nothing awaits a decision.")


def show(request: RequestArgument, *, output: options.Output = OutputFormat.TABLE) -> None:
    """Show a request: before and after, its risk, and the checks."""
    operation = find_request(ApiClient(current_login()), request)
    print_result(operation, output, lambda: details.show_operation(operation))
    if operation["awaitsDecision"]:
        suggest_commands(
            ("Approve it", f"approvals approve {qualified_name(operation)}"),
            ("Reject it", f"approvals reject {qualified_name(operation)} --note WHY"),
        )


def approve(
    request: RequestArgument,
    *,
    note: Annotated[str, typer.Option(metavar="TEXT", help="To the tenant.")] = "",
    in_window: Annotated[
        bool, options.flag("--in-window", help="Hold it for the next maintenance window.")
    ] = False,
    wait: options.Wait = False,
    timeout: options.Timeout = options.DEFAULT_TIMEOUT,
    dry_run: options.DryRun = False,
    output: options.Output = OutputFormat.TABLE,
) -> None:
    """Let a request run, and show what it changes and every warning."""
    api = ApiClient(current_login())
    operation = find_request(api, request)
    if output is OutputFormat.TABLE and operation["awaitsDecision"]:
        details.show_operation(operation)
    body = {"note": note, "inWindow": in_window, "windowToApprove": operation["windowToApprove"]}
    decided = _send_decision(api, operation, "approve", body, dry_run)
    if wait and not dry_run:
        project = ProjectClient(api, decided["project"])
        decided = wait_until_finished(project, decided, options.parse_timeout(timeout))
        print_success(f"“{decided['title']}” succeeded.")
    print_result(decided, output, lambda: None)


def reject(
    request: RequestArgument,
    *,
    note: Annotated[str, typer.Option(metavar="TEXT", help="Why, for the tenant.")],
    dry_run: options.DryRun = False,
    output: options.Output = OutputFormat.TABLE,
) -> None:
    """Turn a request down."""
    api = ApiClient(current_login())
    decided = _send_decision(api, find_request(api, request), "reject", {"note": note}, dry_run)
    print_result(decided, output, lambda: None)


def find_request(api: ApiClient, request: str, listed_in: str = "approvals") -> Json:
    """Reads a request. One that is given without its project is looked up in `listed_in`."""
    if "/" not in request:
        waiting = api.list_all(listed_in)
        matches = [qualified_name(item) for item in waiting if item["name"] == request]
        if not matches:
            raise not_found_error("waiting request", request, get_names(waiting))
        if len(matches) > 1:
            raise CliError(
                ExitCode.USAGE, f"Several requests have that name. Choose {' or '.join(matches)}."
            )
        request = matches[0]
    try:
        return api.get(build_path("approvals", *request.split("/", 1)))
    except CliError as failure:
        if failure.code is not ExitCode.NOT_FOUND:
            raise
    raise not_found_error("request", request, list(map(qualified_name, api.list_all(listed_in))))


def _send_decision(api: ApiClient, operation: Json, verb: str, body: Json, dry_run: bool) -> Json:
    path = build_path("approvals", operation["project"], operation["name"], verb)
    decided = api.send("POST", path, body, etag=operation["etag"], dry_run=dry_run)
    what = f"“{decided['title']}” for {decided['service']} in {decided['project']}"
    if dry_run:
        print_success(f"Dry run: you can {verb} {what}. Nothing was changed.")
    else:
        print_success(f"{decided['decision'].capitalize()} {what}.")
    return decided
