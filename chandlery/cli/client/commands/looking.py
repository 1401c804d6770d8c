"""The commands that only read."""

from itertools import groupby
from typing import Annotated

import typer

from chandlery.cli.client import completion, sheets
from chandlery.cli.client.api import Api
from chandlery.cli.client.exits import Exit, Failure
from chandlery.cli.client.json_files import Json
from chandlery.cli.client.logins import current_login
from chandlery.cli.client.options import (
    USUAL_TIMEOUT,
    InProject,
    Output,
    ServiceName,
    Timeout,
    flag,
    seconds_of,
)
from chandlery.cli.client.projects import Project, handle_of, is_kept, missing, names, open_project
from chandlery.cli.client.terminal import Format, emit, heading, line, say, suggest, table, text
from chandlery.cli.client.waiting import until_ready
from chandlery.cli.client.wording import coloured, exactly, price_of, when

_RECENT = 5
_MEASURES = {"compute.cpu": "CPU", "compute.memory": "Memory", "storage.size": "Storage"}


def marketplace(
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[PLAN | WORDS]",
            help="A plan to show in full, or words to search for.",
            autocompletion=completion.plans,
        ),
    ] = None,
    *,
    project: InProject = None,
    output: Output = Format.TABLE,
) -> None:
    """List the plans that you can order, or show one."""
    here, wanted = open_project(project), " ".join(words or ())
    plans = here.list_all("catalog")
    if plan := next((each for each in plans if each["name"] == wanted), None):
        emit(plan, output, lambda: sheets.show_plan(plan))
        suggest(("Order it", f"create NAME --plan {wanted} --wait"))
        return
    found = here.list_all("catalog", q=wanted) if wanted else plans
    if wanted and not found:
        raise missing("plan or engine", wanted, names(plans))
    emit(found, output, lambda: _show_plans(found))
    if not found:
        say(f"No plan is open to {here.name}.")
    elif output is Format.TABLE:
        example = next((each for each in found if not each["unavailable"]), found[0])["name"]
        suggest(
            ("Sizes and parameters", f"marketplace {example}"),
            ("Order one", f"create NAME --plan {example} --wait"),
        )


def list_services(
    *,
    project: InProject = None,
    everywhere: Annotated[
        bool, flag("--all-projects", "-A", help="In every project that you can see.")
    ] = False,
    output: Output = Format.TABLE,
) -> None:
    """List services, the newest first, and then the engines that were kept running."""
    api = Api(current_login())
    if not (everywhere or project or api.login.project):
        everywhere = len(api.me["projects"]) != 1
    if not everywhere:
        services = open_project(project, api).list_all("services")
    elif api.me["staffRole"]:
        services = api.list_all("fleet")
    else:
        projects = (Project(api, name) for name in names(api.me["projects"]))
        services = [service for each in projects for service in each.list_all("services")]
    rows = [
        (
            each["name"],
            each["project"] if everywhere else "",
            coloured(each["state"]),
            each["engine"],
            each["plan"],
            f"Still running, unmanaged, as {each['uid']}"
            if is_kept(each)
            else ", ".join(f"{one['title']}: {one['state'].lower()}" for one in each["activity"]),
        )
        for each in services
    ]
    headings = ("Name", "Project", "State", "Engine", "Plan", "Activity")
    emit(services, output, lambda: table(headings, rows))
    if not services and output is Format.TABLE:
        say("No services yet.")
        suggest(("See what is on offer", "marketplace"))


def describe(
    name: ServiceName,
    *,
    project: InProject = None,
    wait: Annotated[
        bool, flag("--wait", help="First wait until it is ready, with no operation left.")
    ] = False,
    timeout: Timeout = USUAL_TIMEOUT,
    output: Output = Format.TABLE,
) -> None:
    """Show a service: its state, address, members, operations and backups."""
    here = open_project(project)
    service = here.managed_service(name) if wait else here.service(name)
    if wait:
        service = until_ready(here, service, seconds_of(timeout))
    emit(service, output, lambda: _show_in_full(here, service))


def _show_plans(plans: list[Json]) -> None:
    def row(plan: Json) -> list[str]:
        sizes = {each["field"]: each for each in plan["sizes"]}
        members = sizes.get("topology.instances") or sizes.get("topology.replicasPerShard")
        measures = [str(sizes[each]["default"]) if each in sizes else "" for each in _MEASURES]
        note = "Recommended" if plan["recommended"] else "" if sizes else plan["description"]
        return [
            plan["name"].ljust(width),
            str(members["default"]) if members else "",
            *measures,
            price_of(plan),
            f"Unavailable: {plan['unavailable']['message']}" if plan["unavailable"] else note,
        ]

    width = max((len(each["name"]) for each in plans), default=0)
    families = groupby(plans, lambda each: (each["engine"], each["summary"]))
    for number, ((engine, summary), offered) in enumerate(families):
        if number:
            line()
        line(text(engine, "bold"), text(f"  {summary}", "dim"))
        table(("Plan", "Members", *_MEASURES.values(), "Price", ""), map(row, offered), indent=2)


def _show_in_full(here: Project, service: Json) -> None:
    name = service["name"]
    sheets.show_service(service)
    try:
        sheets.show_connection(
            here.api.get(here.path("services", handle_of(service), "connection"))
        )
    except Failure as failure:  # Staff see no address, and not every service has one.
        if failure.code not in (Exit.FORBIDDEN, Exit.REFUSED):
            raise
    if is_kept(service):
        return
    if members := service["members"]:
        heading("Members")
        states = (coloured(each["state"], "good" if each["ready"] else "warn") for each in members)
        rows = [(e["name"], e["role"], state) for e, state in zip(members, states, strict=True)]
        table(("Name", "Role", "State"), rows, indent=2)
    if operations := _latest(here, "operations", name):
        heading("Latest operations")
        rows = [(e["title"], when(e["createdAt"]), coloured(e["state"])) for e in operations]
        table(("Operation", "Asked", "State"), rows, indent=2)
    for operation in (each for each in operations if each["runAt"] and not each["final"]):
        preview = here.api.get(here.path("operations", operation["name"]))["preview"]
        if preview and (time := preview["proposedStart"]):
            line(f"  A provider asks to run “{operation['title']}” on {exactly(time)}.")
            line(f"  To agree: chandlery consent {operation['name']} -p {here.name} --at {time}")
    if freezes := here.list_all("freezes"):
        heading("Change freezes")
        rows = [(exactly(e["startsAt"]), exactly(e["endsAt"]), e["reason"]) for e in freezes]
        table(("Starts", "Ends", "Reason"), rows, indent=2)
    if backups := _latest(here, "backups", name):
        heading("Latest backups")
        rows = [(e["name"], when(e["startedAt"]), coloured(e["state"])) for e in backups]
        table(("Name", "Taken", "State"), rows, indent=2)


def _latest(here: Project, collection: str, service: str) -> list[Json]:
    items: list[Json] = here.api.get(here.path(collection), service=service, limit=_RECENT)["items"]
    return items
