"""`chandlery login`, `logout` and `project`: manage the stored login."""

import json
import os
import sys
from contextlib import suppress
from dataclasses import replace
from getpass import getpass
from pathlib import Path
from typing import Annotated

import typer

from chandlery.cli.client import completion, logins
from chandlery.cli.client.api import ApiClient
from chandlery.cli.client.errors import CliError, ExitCode
from chandlery.cli.client.formatters import format_relative_time
from chandlery.cli.client.options import Output
from chandlery.cli.client.projects import get_names, resolve_project
from chandlery.cli.client.terminal import (
    OutputFormat,
    print_message,
    print_result,
    print_success,
    print_table,
    prompt,
    safe_text,
    suggest_commands,
)


def login(
    url: Annotated[
        str | None,
        typer.Argument(metavar="[URL]", envvar=logins.URL_VARIABLE, help="The console's address."),
    ] = None,
    *,
    project: Annotated[
        str | None, typer.Option("--project", "-p", metavar="NAME", help="Your default project.")
    ] = None,
    ca_file: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The console's CA certificate, which is stored too."),
    ] = None,
) -> None:
    """Store a console's address and your API token.

    The token is taken from CHANDLERY_TOKEN, or from a pipe, or else asked for.
    """
    earlier = None
    with suppress(CliError):  # Logging in is how a damaged file is fixed.
        earlier = logins.load_login()
    typed = (
        url or (earlier and earlier.url) or (sys.stdin.isatty() and prompt("Console's address: "))
    )
    address = logins.normalize_console_url(typed or "")
    if logins.is_unencrypted(address):
        print_message(
            safe_text(
                f"{address} is not HTTPS: your token and passwords travel unencrypted.", "yellow"
            )
        )
    ca = earlier.ca if earlier and earlier.url == address else ""
    if ca_file:
        ca = logins.read_ca_file(ca_file)
    api = ApiClient(logins.ConsoleLogin(address, logins.clean_token(_read_token(address)), ca=ca))
    if "projects" not in api.me:
        raise CliError(ExitCode.UNAVAILABLE, f"{address} does not answer as Chandlery does.")
    projects, token = get_names(api.me["projects"]), api.me["token"]
    default = projects[0] if len(projects) == 1 else ""
    if project:
        default = _resolve_project_name(api, project)
    elif earlier and earlier.url == address and earlier.project in projects:
        default = earlier.project
    logins.save_login(replace(api.login, project=default))
    print_success(
        f"Logged in to {address} as {api.me['name']}{default and f', in project {default}'}."
    )
    scopes = ", ".join(token["scopes"])
    print_message(
        safe_text(
            f"  Token “{token['name']}”: {scopes}."
            f" Expires {format_relative_time(token['expiresAt'])}.",
            "dim",
        )
    )
    if api.me["staffRole"]:
        suggest_commands(("See what waits", "approvals list"), ("See the fleet", "list"))
    elif default:
        suggest_commands(("See what is on offer", "marketplace"), ("See your services", "list"))
    else:
        suggest_commands(("Choose a project", "project"))


def logout() -> None:
    """Forget the stored token. It stays valid until you revoke it in the console."""
    path = logins.login_file()
    if not path.exists():
        print_message("You were not logged in.")
        return
    path.unlink()
    print_success("Logged out. The token stays valid until you revoke it in the console.")


def project(
    name: Annotated[
        str | None,
        typer.Argument(
            metavar="[NAME]",
            help="Make this the default.",
            autocompletion=completion.complete_projects,
        ),
    ] = None,
    *,
    output: Output = OutputFormat.TABLE,
) -> None:
    """List your projects, or choose the default."""
    api = ApiClient(logins.current_login())
    if name:
        if os.environ.get(logins.TOKEN_VARIABLE, "").strip():
            raise CliError(
                ExitCode.USAGE,
                f"With {logins.TOKEN_VARIABLE}, set {logins.PROJECT_VARIABLE} instead.",
            )
        logins.save_login(chosen := replace(api.login, project=_resolve_project_name(api, name)))
        print_success(f"Your default project is {chosen.project}.")
        return
    projects = api.me["projects"]
    default = os.environ.get(logins.PROJECT_VARIABLE) or api.login.project
    print_message(safe_text(f"{api.me['name']} at {api.login.url}", "dim"))
    rows = [
        (item["name"], item["title"], item["role"], "yes" if item["name"] == default else "")
        for item in projects
    ]
    print_result(
        projects, output, lambda: print_table(("Project", "Title", "Role", "Default"), rows)
    )


def _resolve_project_name(api: ApiClient, name: str) -> str:
    """Checks a project by reading its catalog, since staff may choose any but belong to none."""
    chosen = resolve_project(name, api)
    chosen.list_all("catalog")
    return chosen.name


def _read_token(address: str) -> str:
    if token := os.environ.get(logins.TOKEN_VARIABLE, "").strip():
        return token
    if sys.stdin.isatty():
        print_message("Make a token at ", safe_text(f"{address}/account/tokens/", "cyan"))
        return getpass("Token (it stays hidden): ")
    piped = sys.stdin.buffer.read(4096)
    # Windows saves a byte order mark, or UTF-16.
    return piped.decode(json.detect_encoding(piped), "replace")
