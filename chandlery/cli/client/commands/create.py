"""`chandlery create`: orders a service."""

from typing import Annotated, Any

import typer

from chandlery.cli.client import completion, options
from chandlery.cli.client.commands.delete import DeletionPolicyChoice
from chandlery.cli.client.json_input import Json
from chandlery.cli.client.parameters import read_parameters
from chandlery.cli.client.polling import wait_until_ready
from chandlery.cli.client.projects import resolve_project
from chandlery.cli.client.terminal import (
    OutputFormat,
    print_fields,
    print_result,
    print_success,
    suggest_commands,
)


def _size_option(text: str, example: str = "N") -> Any:
    return typer.Option(metavar=example, help=text, rich_help_panel="Size (default: the plan's)")


def create(
    name: Annotated[
        str, typer.Argument(metavar="NAME", help="Lowercase letters, digits, hyphens.")
    ],
    *,
    plan: Annotated[
        str,
        typer.Option(
            "--plan",
            metavar="PLAN",
            help="From `chandlery marketplace`.",
            autocompletion=completion.complete_plans,
        ),
    ],
    version: Annotated[
        str | None, typer.Option("--version", metavar="VERSION", help="Such as 17, or 17.10.")
    ] = None,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="A parameter. May be repeated."),
    ] = None,
    parameters: options.ParametersFile = None,
    on_delete: Annotated[
        DeletionPolicyChoice | None,
        typer.Option(
            metavar="POLICY",
            case_sensitive=False,
            help="retain, delete, or snapshot-and-delete, the default on a plan with backups.",
        ),
    ] = None,
    protect: Annotated[bool, options.flag("--protect", help="Refuse to be deleted.")] = False,
    members: Annotated[int | None, _size_option("The number of members.")] = None,
    shards: Annotated[int | None, _size_option("In an engine that has shards.")] = None,
    replicas: Annotated[int | None, _size_option("The copies of each shard.")] = None,
    cpu: Annotated[str | None, _size_option("For each member, such as 500m or 2.", "CPU")] = None,
    memory: Annotated[str | None, _size_option("For each member, such as 2Gi.", "SIZE")] = None,
    storage: Annotated[str | None, _size_option("For each member, such as 20Gi.", "SIZE")] = None,
    storage_class: Annotated[str | None, _size_option("One that the plan allows.", "CLASS")] = None,
    project: options.ProjectOption = None,
    wait: options.Wait = False,
    timeout: options.Timeout = options.DEFAULT_TIMEOUT,
    dry_run: options.DryRun = False,
    key: options.IdempotencyKey = None,
    output: options.Output = OutputFormat.TABLE,
) -> None:
    """Order a service.

    For example: chandlery create orders --plan postgresql-development --wait
    """
    client = resolve_project(project)
    offer = client.get_plan(plan)
    body = _omit_empty(
        name=name,
        plan=plan,
        engineVersion=version,
        parameters=read_parameters(offer["parameters"], settings or (), parameters),
        deletionPolicy=on_delete and on_delete.api_value,
        deletionProtection=protect or None,
        topology=_omit_empty(instances=members, shards=shards, replicasPerShard=replicas),
        compute=_omit_empty(cpu=cpu, memory=memory),
        storage=_omit_empty(size=storage, **{"class": storage_class}),
    )
    service = client.api.send("POST", client.path("services"), body, key=key, dry_run=dry_run)
    if dry_run:
        print_success(f"Dry run: {name} can be created in {client.name}. Nothing was changed.")
        print_result(service, output, lambda: _show_dry_run(service, offer, body))
        return
    print_success(f"Ordered {name} in {client.name}.")
    if wait:
        service = wait_until_ready(client, service, options.parse_timeout(timeout))
        print_success(f"{name} is ready.")
    print_result(service, output, lambda: None)
    target = f"{name} -p {project}" if project else name
    if wait:
        suggest_commands(
            ("Open its client", f"connect {target}"), ("Write a .env", f"env {target} -f .env")
        )
    else:
        suggest_commands(("Follow it", f"describe {target} --wait"))


def _omit_empty(**values: object) -> Json:
    return {key: value for key, value in values.items() if value not in (None, {})}


def _show_dry_run(service: Json, offer: Json, body: Json) -> None:
    def chosen(size: Json) -> str:
        group, _, key = size["field"].partition(".")
        return str(body.get(group, {}).get(key, size["default"]))

    version = body.get("engineVersion") or next(iter(offer["versions"]), "")
    print_fields(
        ("Engine", f"{offer['engine']} {version}"),
        ("Plan", service["plan"]),
        *((size["label"], chosen(size)) for size in offer["sizes"]),
        ("On delete", service["deletionPolicy"]),
    )
