"""`chandlery marketplace`, `list` and `describe`, the commands that only read."""

from itertools import groupby
from typing import Annotated

import typer

from chandlery.cli.client import completion, details, options
from chandlery.cli.client.api import ApiClient
from chandlery.cli.client.errors import CliError, ExitCode
from chandlery.cli.client.formatters import (
    colourize,
    format_absolute_time,
    format_plan_price,
    format_relative_time,
)
from chandlery.cli.client.json_input import Json
from chandlery.cli.client.logins import current_login
from chandlery.cli.client.polling import wait_until_ready
from chandlery.cli.client.projects import (
    ProjectClient,
    get_names,
    is_retained,
    not_found_error,
    path_identifier,
    resolve_project,
)
from chandlery.cli.client.terminal import (
    OutputFormat,
    print_heading,
    print_line,
    print_message,
    print_result,
    print_table,
    safe_text,
    suggest_commands,
)

_MAX_RECENT_ITEMS = 5
_SIZE_COLUMNS = {"compute.cpu": "CPU", "compute.memory": "Memory", "storage.size": "Storage"}


def marketplace(
    words: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[PLAN | WORDS]",
            help="A plan to show in full, or words to search for.",
            autocompletion=completion.complete_plans,
        ),
    ] = None,
    *,
    project: options.ProjectOption = None,
    output: options.Output = OutputFormat.TABLE,
) -> None:
    """List the plans that you can order, or show one."""
    client, query = resolve_project(project), " ".join(words or ())
    plans = client.list_all("catalog")
    if plan := next((item for item in plans if item["name"] == query), None):
        print_result(plan, output, lambda: details.show_plan(plan))
        suggest_commands(("Order it", f"create NAME --plan {query} --wait"))
        return
    matches = client.list_all("catalog", q=query) if query else plans
    if query and not matches:
        raise not_found_error("plan or engine", query, get_names(plans))
    print_result(matches, output, lambda: _show_plans(matches))
    if not matches:
        print_message(f"No plan is open to {client.name}.")
    elif output is OutputFormat.TABLE:
        example = next((item for item in matches if not item["unavailable"]), matches[0])["name"]
        suggest_commands(
            ("Sizes and parameters", f"marketplace {example}"),
            ("Order one", f"create NAME --plan {example} --wait"),
        )


def list_services(
    *,
    project: options.ProjectOption = None,
    everywhere: Annotated[
        bool, options.flag("--all-projects", "-A", help="In every project that you can see.")
    ] = False,
    output: options.Output = OutputFormat.TABLE,
) -> None:
    """List services, the newest first, and then the retained engines."""
    api = ApiClient(current_login())
    if not (everywhere or project or api.login.project):
        everywhere = len(api.me["projects"]) != 1
    if not everywhere:
        services = resolve_project(project, api).list_all("services")
    elif api.me["staffRole"]:
        services = api.list_all("fleet")
    else:
        projects = (ProjectClient(api, name) for name in get_names(api.me["projects"]))
        services = [service for client in projects for service in client.list_all("services")]
    rows = [
        (
            service["name"],
            service["project"] if everywhere else "",
            colourize(service["state"]),
            service["engine"],
            service["plan"],
            f"Still running, unmanaged, as {service['uid']}"
            if is_retained(service)
            else ", ".join(f"{op['title']}: {op['state'].lower()}" for op in service["activity"]),
        )
        for service in services
    ]
    headings = ("Name", "Project", "State", "Engine", "Plan", "Activity")
    print_result(services, output, lambda: print_table(headings, rows))
    if not services and output is OutputFormat.TABLE:
        print_message("No services yet.")
        suggest_commands(("See what is on offer", "marketplace"))


def describe(
    name: options.ServiceName,
    *,
    project: options.ProjectOption = None,
    wait: Annotated[
        bool, options.flag("--wait", help="First wait until it is ready, with no operation left.")
    ] = False,
    timeout: options.Timeout = options.DEFAULT_TIMEOUT,
    output: options.Output = OutputFormat.TABLE,
) -> None:
    """Show a service: its state, address, members, operations and backups."""
    client = resolve_project(project)
    service = client.get_managed_service(name) if wait else client.get_service(name)
    if wait:
        service = wait_until_ready(client, service, options.parse_timeout(timeout))
    print_result(service, output, lambda: _show_service_details(client, service))


def _show_plans(plans: list[Json]) -> None:
    def row(plan: Json) -> list[str]:
        sizes = {size["field"]: size for size in plan["sizes"]}
        members = sizes.get("topology.instances") or sizes.get("topology.replicasPerShard")
        measures = [str(sizes[key]["default"]) if key in sizes else "" for key in _SIZE_COLUMNS]
        note = "Recommended" if plan["recommended"] else "" if sizes else plan["description"]
        return [
            plan["name"].ljust(width),
            str(members["default"]) if members else "",
            *measures,
            format_plan_price(plan),
            f"Unavailable: {plan['unavailable']['message']}" if plan["unavailable"] else note,
        ]

    width = max((len(plan["name"]) for plan in plans), default=0)
    families = groupby(plans, lambda plan: (plan["engine"], plan["summary"]))
    for number, ((engine, summary), group) in enumerate(families):
        if number:
            print_line()
        print_line(safe_text(engine, "bold"), safe_text(f"  {summary}", "dim"))
        headings = ("Plan", "Members", *_SIZE_COLUMNS.values(), "Price", "")
        print_table(headings, map(row, group), indent=2)


def _show_service_details(client: ProjectClient, service: Json) -> None:
    name = service["name"]
    details.show_service(service)
    try:
        path = client.path("services", path_identifier(service), "connection")
        details.show_connection(client.api.get(path))
    except CliError as failure:  # Staff see no address, and not every service has one.
        if failure.code not in (ExitCode.FORBIDDEN, ExitCode.REFUSED):
            raise
    if is_retained(service):
        return
    if members := service["members"]:
        print_heading("Members")
        rows = [
            (m["name"], m["role"], colourize(m["state"], "good" if m["ready"] else "warn"))
            for m in members
        ]
        print_table(("Name", "Role", "State"), rows, indent=2)
    if operations := _list_recent(client, "operations", name):
        print_heading("Latest operations")
        rows = [
            (op["title"], format_relative_time(op["createdAt"]), colourize(op["state"]))
            for op in operations
        ]
        print_table(("Operation", "Asked", "State"), rows, indent=2)
    for operation in (op for op in operations if op["runAt"] and not op["final"]):
        preview = client.api.get(client.path("operations", operation["name"]))["preview"]
        if preview and (time := preview["proposedStart"]):
            title, request = operation["title"], operation["name"]
            print_line(f"  A provider asks to run “{title}” on {format_absolute_time(time)}.")
            print_line(f"  To agree: chandlery consent {request} -p {client.name} --at {time}")
    if freezes := client.list_all("freezes"):
        print_heading("Change freezes")
        rows = [
            (format_absolute_time(f["startsAt"]), format_absolute_time(f["endsAt"]), f["reason"])
            for f in freezes
        ]
        print_table(("Starts", "Ends", "Reason"), rows, indent=2)
    if backups := _list_recent(client, "backups", name):
        print_heading("Latest backups")
        rows = [
            (backup["name"], format_relative_time(backup["startedAt"]), colourize(backup["state"]))
            for backup in backups
        ]
        print_table(("Name", "Taken", "State"), rows, indent=2)


def _list_recent(client: ProjectClient, collection: str, service: str) -> list[Json]:
    page = client.api.get(client.path(collection), service=service, limit=_MAX_RECENT_ITEMS)
    return list(page["items"])
