"""`chandlery edit`: changes a service's parameters."""

from typing import Annotated

import typer

from chandlery.cli.client import options
from chandlery.cli.client.errors import CliError, ExitCode
from chandlery.cli.client.json_input import Json
from chandlery.cli.client.parameters import read_parameters, set_values
from chandlery.cli.client.polling import wait_until_ready
from chandlery.cli.client.projects import resolve_project
from chandlery.cli.client.terminal import (
    OutputFormat,
    print_message,
    print_result,
    print_success,
    safe_text,
)


def edit(
    name: options.ServiceName,
    *,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="A parameter. May be repeated."),
    ] = None,
    unset: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY", help="A parameter to remove. May be repeated."),
    ] = None,
    parameters: options.ParametersFile = None,
    project: options.ProjectOption = None,
    wait: options.Wait = False,
    timeout: options.Timeout = options.DEFAULT_TIMEOUT,
    dry_run: options.DryRun = False,
    output: options.Output = OutputFormat.TABLE,
) -> None:
    """Change a service's parameters. Those that you leave out stay.

    For example: chandlery edit orders --set expose.allowedCIDRs=203.0.113.0/24
    """
    if not (settings or unset or parameters):
        raise CliError(ExitCode.USAGE, "Give --set KEY=VALUE, --unset KEY or --parameters FILE.")
    client = resolve_project(project)
    service = client.get_managed_service(name)
    # A plan that is no longer offered has no schema here. Its values are then read as JSON.
    plans = {plan["name"]: plan for plan in client.list_all("catalog")}
    plan = plans.get(service["plan"], {})
    schema = (plan.get("broker") or {}).get("updateParameters") or plan.get("parameters", {})
    patch: Json = read_parameters(schema, settings or (), parameters)
    set_values(patch, schema, ((key, None) for key in unset or ()))
    path = client.path("services", service["name"])
    edited = client.api.send("PATCH", path, {"parameters": patch}, dry_run=dry_run)
    print_success(
        f"Dry run: {name} can be changed. Nothing was changed." if dry_run else f"Changed {name}."
    )
    for consequence in edited["consequences"]:
        print_message(safe_text(consequence, "yellow"))
    if wait and not dry_run:
        edited |= wait_until_ready(client, edited, options.parse_timeout(timeout))
    print_result(edited, output, lambda: None)
