"""`chandlery connect` and `env`, the commands that read a password."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from chandlery.cli.client.ca_file import values_with_ca_file
from chandlery.cli.client.engine_client import no_client_error, run_client
from chandlery.cli.client.env_file import render_env_file, to_env_variables
from chandlery.cli.client.errors import CliError, ExitCode
from chandlery.cli.client.json_input import Json
from chandlery.cli.client.options import ProjectOption, ServiceName
from chandlery.cli.client.polling import wait_until_delivered
from chandlery.cli.client.projects import (
    ProjectClient,
    is_retained,
    path_identifier,
    resolve_project,
)
from chandlery.cli.client.terminal import (
    OutputFormat,
    print_message,
    print_result,
    print_success,
    safe_text,
)

_DELIVERY_TIMEOUT_SECONDS = 120

RoleOption = Annotated[
    str, typer.Option("--role", metavar="ROLE", help="Which login. Default: the most capable.")
]
EndpointOption = Annotated[
    str, typer.Option(metavar="NAME", help="Such as read-only. Default: the login's own.")
]


def connect(
    name: ServiceName,
    more: Annotated[
        list[str] | None, typer.Argument(metavar="[-- ARGUMENT...]", help="For the client.")
    ] = None,
    *,
    role: RoleOption = "",
    endpoint: EndpointOption = "",
    project: ProjectOption = None,
) -> None:
    """Open the engine's own client, such as psql, over verified TLS.

    For example: chandlery connect orders -- -c "SELECT now()"
    """
    client = resolve_project(project)
    service = client.get_service(name)
    credential = _fetch_credential(client, service, role=role, endpoint=endpoint)
    if not (connection := credential["connection"]):
        raise no_client_error()
    if sys.stdin.isatty() and not more:
        address = f"{connection['host']}:{connection['port']}"
        print_message(
            safe_text(f"Connecting to {name} at {address} as {connection['username']}.", "dim")
        )
    family = service["family"] or ""
    raise typer.Exit(run_client(family, connection, credential["password"], more or []))


def env(
    name: ServiceName,
    *,
    file: Annotated[
        Path | None,
        typer.Option(
            "--file", "-f", metavar="FILE", help="Write a new file that only you can read."
        ),
    ] = None,
    prefix: Annotated[
        str | None,
        typer.Option(metavar="WORD", help="How the names start. Default: the service's name."),
    ] = None,
    role: RoleOption = "",
    endpoint: EndpointOption = "",
    binding: Annotated[str, typer.Option(metavar="NAME", help="In place of --role.")] = "",
    ca_file: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Where to save the CA. Default: beside your login."),
    ] = None,
    project: ProjectOption = None,
    output: Annotated[
        OutputFormat | None,
        typer.Option("--output", "-o", metavar="json|yaml", help="The credential's own keys."),
    ] = None,
) -> None:
    """Print a service's credentials as a .env, for a shell or python-dotenv."""
    if file and output:
        raise CliError(ExitCode.USAGE, "--file writes a .env, and does not go with --output.")
    if file and file.exists():
        raise CliError(ExitCode.USAGE, f"{file} exists. Remove it, or add to it with >>.")
    client = resolve_project(project)
    credential = _fetch_credential(
        client, client.get_service(name), role=role, endpoint=endpoint, binding=binding
    )

    def as_text() -> str:
        values = values_with_ca_file(credential, name, ca_file)
        return render_env_file(to_env_variables(values, name if prefix is None else prefix))

    if file:
        content = as_text()
        with open(file, "x", encoding="utf-8", opener=_private_opener) as stream:
            stream.write(content)
        print_success(f"Wrote {file}. It holds a password: keep it out of version control.")
    else:
        print_result(
            credential["values"], output or OutputFormat.TABLE, lambda: print(as_text(), end="")
        )


def _private_opener(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _fetch_credential(client: ProjectClient, service: Json, **choice: str) -> Json:
    name = service["name"]
    path = client.path("services", path_identifier(service), "credential")
    if is_retained(service):
        print_message(safe_text(f"{name} is a retained engine. {service['message']}", "yellow"))
    try:
        return client.api.send("POST", path, None, **choice)
    except CliError as failure:
        if failure.code is not ExitCode.REFUSED:
            raise
        if not (service["ready"] or is_retained(service)):
            hint = f"`describe {name} --wait` follows it."
            message = f"{name} is not ready: {service['message']} {hint}"
            raise CliError(ExitCode.REFUSED, message, failure.reason) from failure
        unbound = failure.reason == "CredentialUnavailable" and not choice.get("binding")
        if not (unbound and "manage" in client.rights):
            raise
    _create_binding(client, service, choice["role"])
    return client.api.send("POST", path, None, **choice)


def _create_binding(client: ProjectClient, service: Json, role: str) -> None:
    """Creates a binding: a restored service has none, and a new one has only its first login's."""
    path = client.path("services", path_identifier(service), "bindings")
    name, body = f"{service['name']}-{role or 'login'}", {"role": role} if role else {}
    try:
        binding = client.api.send("POST", path, body | {"name": name})
    except CliError as failure:
        if failure.reason != "NameTaken":
            raise
        # An earlier service of this name may still need its binding, to reach its retained engine.
        name = f"{name[:54]}-{service['uid'][:8]}"
        binding = client.api.send("POST", path, body | {"name": name})
    print_success(f"Made the binding {binding['name']}, since this login had none.")
    wait_until_delivered(client, service, binding["name"], _DELIVERY_TIMEOUT_SECONDS)
