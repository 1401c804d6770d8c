from typing import Annotated

import typer

from chandlery.cli.client import completion, options, sheets
from chandlery.cli.client.api import Api, path_of
from chandlery.cli.client.exits import Exit, Failure
from chandlery.cli.client.json_files import Json
from chandlery.cli.client.logins import current_login
from chandlery.cli.client.projects import Project, missing, names
from chandlery.cli.client.terminal import Format, done, emit, say, suggest, table
from chandlery.cli.client.waiting import until_final
from chandlery.cli.client.wording import coloured, when

Request = Annotated[
    str,
    typer.Argument(
        metavar="REQUEST",
        help="PROJECT/NAME, as `approvals list` shows it.",
        autocompletion=completion.requests,
    ),
]


def list_waiting(*, output: options.Output = Format.TABLE) -> None:
    """List the requests that await a decision: urgent ones, then the oldest."""
    waiting = Api(current_login()).list_all("approvals")
    rows = [
        (
            place_of(each),
            each["title"],
            coloured(each["risk"] or ""),
            when(each["createdAt"]),
        )
        for each in waiting
    ]
    emit(waiting, output, lambda: table(("Request", "Operation", "Risk", "Asked"), rows))
    if output is Format.TABLE and waiting:
        suggest(("Look at one", f"approvals show {place_of(waiting[0])}"))
    elif output is Format.TABLE:
        say("Nothing awaits a decision.")


def show(request: Request, *, output: options.Output = Format.TABLE) -> None:
    """Show a request: before and after, its risk, and the checks."""
    found = find_request(Api(current_login()), request)
    emit(found, output, lambda: sheets.show_operation(found))
    if found["awaitsDecision"]:
        suggest(
            ("Approve it", f"approvals approve {place_of(found)}"),
            ("Reject it", f"approvals reject {place_of(found)} --note WHY"),
        )


def approve(
    request: Request,
    *,
    note: Annotated[str, typer.Option(metavar="TEXT", help="To the tenant.")] = "",
    in_window: Annotated[
        bool, options.flag("--in-window", help="Hold it for the next maintenance window.")
    ] = False,
    wait: options.Wait = False,
    timeout: options.Timeout = options.USUAL_TIMEOUT,
    dry_run: options.DryRun = False,
    output: options.Output = Format.TABLE,
) -> None:
    """Let a request run, and show what it changes and every warning."""
    api = Api(current_login())
    found = find_request(api, request)
    if output is Format.TABLE and found["awaitsDecision"]:
        sheets.show_operation(found)
    body = {"note": note, "inWindow": in_window, "windowToApprove": found["windowToApprove"]}
    decided = _decide(api, found, "approve", body, dry_run)
    if wait and not dry_run:
        project = Project(api, decided["project"])
        decided = until_final(project, decided, options.seconds_of(timeout))
        done(f"“{decided['title']}” succeeded.")
    emit(decided, output, lambda: None)


def reject(
    request: Request,
    *,
    note: Annotated[str, typer.Option(metavar="TEXT", help="Why, for the tenant.")],
    dry_run: options.DryRun = False,
    output: options.Output = Format.TABLE,
) -> None:
    """Turn a request down."""
    api = Api(current_login())
    decided = _decide(api, find_request(api, request), "reject", {"note": note}, dry_run)
    emit(decided, output, lambda: None)


def place_of(operation: Json) -> str:
    return f"{operation['project']}/{operation['name']}"


def find_request(api: Api, request: str, listed_in: str = "approvals") -> Json:
    """Reads a request. One that is given without its project is looked up in `listed_in`."""
    if "/" not in request:
        waiting = api.list_all(listed_in)
        places = [place_of(each) for each in waiting if each["name"] == request]
        if not places:
            raise missing("waiting request", request, names(waiting))
        if len(places) > 1:
            raise Failure(Exit.USAGE, f"Say which: {' or '.join(places)}.")
        request = places[0]
    try:
        return api.get(path_of("approvals", *request.split("/", 1)))
    except Failure as failure:
        if failure.code is not Exit.NOT_FOUND:
            raise
    raise missing("request", request, list(map(place_of, api.list_all(listed_in))))


def _decide(api: Api, found: Json, verb: str, body: Json, dry_run: bool) -> Json:
    path = path_of("approvals", found["project"], found["name"], verb)
    decided = api.send("POST", path, body, etag=found["etag"], dry_run=dry_run)
    what = f"“{decided['title']}” for {decided['service']} in {decided['project']}"
    if dry_run:
        done(f"Dry run: you can {verb} {what}. Nothing was changed.")
    else:
        done(f"{decided['decision'].capitalize()} {what}.")
    return decided
