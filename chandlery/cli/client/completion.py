"""Shell completion of names. A failure completes nothing, and prints nothing."""

import re
from collections.abc import Callable, Iterable

import typer

from chandlery.cli.client.api import ApiClient
from chandlery.cli.client.errors import CliError
from chandlery.cli.client.formatters import operation_name, qualified_name
from chandlery.cli.client.logins import current_login
from chandlery.cli.client.projects import ProjectClient, get_names, resolve_project

Completer = Callable[[typer.Context, str], list[str]]
# Some shells evaluate what they are handed.
_SHELL_SAFE_PATTERN = re.compile(r"[A-Za-z0-9][A-Za-z0-9./:_-]*")


def _completer(find: Callable[[ApiClient, typer.Context], Iterable[str]]) -> Completer:
    def complete(context: typer.Context, incomplete: str) -> list[str]:
        try:
            names = list(find(ApiClient(current_login(), fail_fast=True), context))
        except (CliError, OSError):
            return []
        safe = filter(_SHELL_SAFE_PATTERN.fullmatch, names)
        return [name for name in safe if name.startswith(incomplete)]

    return complete


def _project_from_context(api: ApiClient, context: typer.Context) -> ProjectClient:
    return resolve_project(context.params.get("project"), api)


@_completer
def complete_projects(api: ApiClient, context: typer.Context) -> list[str]:
    return get_names(api.me["projects"])


@_completer
def complete_services(api: ApiClient, context: typer.Context) -> list[str]:
    return get_names(_project_from_context(api, context).list_all("services"))


@_completer
def complete_plans(api: ApiClient, context: typer.Context) -> list[str]:
    return get_names(_project_from_context(api, context).list_all("catalog"))


@_completer
def complete_operations(api: ApiClient, context: typer.Context) -> Iterable[str]:
    service = context.params.get("name") or ""
    client = _project_from_context(api, context)
    return map(operation_name, client.list_all("services", service, "operation-types"))


@_completer
def complete_requests(api: ApiClient, context: typer.Context) -> list[str]:
    return list(map(qualified_name, api.list_all("approvals")))
