from typing import Annotated, Any

import typer

from chandlery.cli.client import completion, options
from chandlery.cli.client.commands.delete import Policy
from chandlery.cli.client.json_files import Json
from chandlery.cli.client.parameters import read_parameters
from chandlery.cli.client.projects import open_project
from chandlery.cli.client.terminal import Format, done, emit, facts, suggest
from chandlery.cli.client.waiting import until_ready


def _size(words: str, example: str = "N") -> Any:
    return typer.Option(metavar=example, help=words, rich_help_panel="Size (default: the plan's)")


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
            autocompletion=completion.plans,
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
        Policy | None,
        typer.Option(
            metavar="POLICY",
            case_sensitive=False,
            help="retain, delete, or snapshot-and-delete, the default on a plan with backups.",
        ),
    ] = None,
    protect: Annotated[bool, options.flag("--protect", help="Refuse to be deleted.")] = False,
    members: Annotated[int | None, _size("The number of members.")] = None,
    shards: Annotated[int | None, _size("In an engine that has shards.")] = None,
    replicas: Annotated[int | None, _size("The copies of each shard.")] = None,
    cpu: Annotated[str | None, _size("For each member, such as 500m or 2.", "CPU")] = None,
    memory: Annotated[str | None, _size("For each member, such as 2Gi.", "SIZE")] = None,
    storage: Annotated[str | None, _size("For each member, such as 20Gi.", "SIZE")] = None,
    storage_class: Annotated[str | None, _size("One that the plan allows.", "CLASS")] = None,
    project: options.InProject = None,
    wait: options.Wait = False,
    timeout: options.Timeout = options.USUAL_TIMEOUT,
    dry_run: options.DryRun = False,
    key: options.Key = None,
    output: options.Output = Format.TABLE,
) -> None:
    """Order a service.

    For example: chandlery create orders --plan postgresql-development --wait
    """
    here = open_project(project)
    offer = here.plan(plan)
    body = _given(
        name=name,
        plan=plan,
        engineVersion=version,
        parameters=read_parameters(offer["parameters"], settings or (), parameters),
        deletionPolicy=on_delete and on_delete.api_value,
        deletionProtection=protect or None,
        topology=_given(instances=members, shards=shards, replicasPerShard=replicas),
        compute=_given(cpu=cpu, memory=memory),
        storage=_given(size=storage, **{"class": storage_class}),
    )
    service = here.api.send("POST", here.path("services"), body, key=key, dry_run=dry_run)
    if dry_run:
        done(f"Dry run: {name} can be created in {here.name}. Nothing was changed.")
        emit(service, output, lambda: _show_order(service, offer, body))
        return
    done(f"Ordered {name} in {here.name}.")
    if wait:
        service = until_ready(here, service, options.seconds_of(timeout))
        done(f"{name} is ready.")
    emit(service, output, lambda: None)
    place = f"{name} -p {project}" if project else name
    if wait:
        suggest(("Open its client", f"connect {place}"), ("Write a .env", f"env {place} -f .env"))
    else:
        suggest(("Follow it", f"describe {place} --wait"))


def _given(**values: object) -> Json:
    return {key: value for key, value in values.items() if value not in (None, {})}


def _show_order(service: Json, offer: Json, body: Json) -> None:
    def chosen(size: Json) -> str:
        group, _, key = size["field"].partition(".")
        return str(body.get(group, {}).get(key, size["default"]))

    version = body.get("engineVersion") or next(iter(offer["versions"]), "")
    facts(
        ("Engine", f"{offer['engine']} {version}"),
        ("Plan", service["plan"]),
        *((each["label"], chosen(each)) for each in offer["sizes"]),
        ("On delete", service["deletionPolicy"]),
    )
