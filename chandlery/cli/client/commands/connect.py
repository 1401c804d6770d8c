"""The commands that read a password."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from chandlery.cli.client.ca_file import with_saved_ca
from chandlery.cli.client.engine_client import no_client, run_client
from chandlery.cli.client.env_file import env_file, variables
from chandlery.cli.client.exits import Exit, Failure
from chandlery.cli.client.json_files import Json
from chandlery.cli.client.options import InProject, ServiceName
from chandlery.cli.client.projects import Project, handle_of, is_kept, open_project
from chandlery.cli.client.terminal import Format, done, emit, say, text
from chandlery.cli.client.waiting import until_delivered

_DELIVERY_SECONDS = 120

Role = Annotated[
    str, typer.Option("--role", metavar="ROLE", help="Which login. Default: the most capable.")
]
Endpoint = Annotated[
    str, typer.Option(metavar="NAME", help="Such as read-only. Default: the login's own.")
]


def connect(
    name: ServiceName,
    more: Annotated[
        list[str] | None, typer.Argument(metavar="[-- ARGUMENT...]", help="For the client.")
    ] = None,
    *,
    role: Role = "",
    endpoint: Endpoint = "",
    project: InProject = None,
) -> None:
    """Open the engine's own client, such as psql, over verified TLS.

    For example: chandlery connect orders -- -c "SELECT now()"
    """
    here = open_project(project)
    service = here.service(name)
    credential = _reveal(here, service, role=role, endpoint=endpoint)
    if not (connection := credential["connection"]):
        raise no_client()
    if sys.stdin.isatty() and not more:
        address = f"{connection['host']}:{connection['port']}"
        say(text(f"Connecting to {name} at {address} as {connection['username']}.", "dim"))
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
    role: Role = "",
    endpoint: Endpoint = "",
    binding: Annotated[str, typer.Option(metavar="NAME", help="In place of --role.")] = "",
    ca_file: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Where to save the CA. Default: beside your login."),
    ] = None,
    project: InProject = None,
    output: Annotated[
        Format | None,
        typer.Option("--output", "-o", metavar="json|yaml", help="The credential's own keys."),
    ] = None,
) -> None:
    """Print a service's credentials as a .env, for a shell or python-dotenv."""
    if file and output:
        raise Failure(Exit.USAGE, "--file writes a .env, and does not go with --output.")
    if file and file.exists():
        raise Failure(Exit.USAGE, f"{file} exists. Remove it, or add to it with >>.")
    here = open_project(project)
    credential = _reveal(here, here.service(name), role=role, endpoint=endpoint, binding=binding)

    def as_text() -> str:
        values = with_saved_ca(credential, name, ca_file)
        return env_file(variables(values, name if prefix is None else prefix))

    if file:
        content = as_text()
        with open(file, "x", encoding="utf-8", opener=_privately) as made:
            made.write(content)
        done(f"Wrote {file}. It holds a password: keep it out of version control.")
    else:
        emit(credential["values"], output or Format.TABLE, lambda: print(as_text(), end=""))


def _privately(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _reveal(here: Project, service: Json, **choice: str) -> Json:
    name = service["name"]
    path = here.path("services", handle_of(service), "credential")
    if is_kept(service):
        say(text(f"{name} is a kept engine. {service['message']}", "yellow"))
    try:
        return here.api.send("POST", path, None, **choice)
    except Failure as failure:
        if failure.code is not Exit.REFUSED:
            raise
        if not (service["ready"] or is_kept(service)):
            hint = f"`describe {name} --wait` follows it."
            message = f"{name} is not ready: {service['message']} {hint}"
            raise Failure(Exit.REFUSED, message, failure.reason) from failure
        unbound = failure.reason == "CredentialUnavailable" and not choice.get("binding")
        if not (unbound and "manage" in here.rights):
            raise
    _bind(here, service, choice["role"])
    return here.api.send("POST", path, None, **choice)


def _bind(here: Project, service: Json, role: str) -> None:
    """A restored service has no binding yet, and a new one has only its first login's."""
    path = here.path("services", handle_of(service), "bindings")
    name, wanted = f"{service['name']}-{role or 'login'}", {"role": role} if role else {}
    try:
        made = here.api.send("POST", path, wanted | {"name": name})
    except Failure as failure:
        if failure.reason != "NameTaken":
            raise
        # An earlier service of this name may still need its binding, to reach its kept engine.
        made = here.api.send("POST", path, wanted | {"name": f"{name[:54]}-{service['uid'][:8]}"})
    done(f"Made the binding {made['name']}, since this login had none.")
    until_delivered(here, service, made["name"], _DELIVERY_SECONDS)
