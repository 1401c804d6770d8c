"""Names for the shell to complete. A failure completes nothing, and says nothing."""

import re
from collections.abc import Callable, Iterable

import typer

from chandlery.cli.client.api import Api
from chandlery.cli.client.exits import Failure
from chandlery.cli.client.logins import current_login
from chandlery.cli.client.projects import Project, names, open_project
from chandlery.cli.client.wording import operation_name

Completer = Callable[[typer.Context, str], list[str]]
# Some shells evaluate what they are handed.
_HARMLESS = re.compile(r"[A-Za-z0-9][A-Za-z0-9./:_-]*")


def _completer(find: Callable[[Api, typer.Context], Iterable[str]]) -> Completer:
    def complete(context: typer.Context, incomplete: str) -> list[str]:
        try:
            found = list(find(Api(current_login(), fail_fast=True), context))
        except (Failure, OSError):
            return []
        return [each for each in found if each.startswith(incomplete) and _HARMLESS.fullmatch(each)]

    return complete


def _project(api: Api, context: typer.Context) -> Project:
    return open_project(context.params.get("project"), api)


@_completer
def projects(api: Api, context: typer.Context) -> list[str]:
    return names(api.me["projects"])


@_completer
def services(api: Api, context: typer.Context) -> list[str]:
    return names(_project(api, context).list_all("services"))


@_completer
def plans(api: Api, context: typer.Context) -> list[str]:
    return names(_project(api, context).list_all("catalog"))


@_completer
def operations(api: Api, context: typer.Context) -> Iterable[str]:
    service = context.params.get("name") or ""
    return map(
        operation_name, _project(api, context).list_all("services", service, "operation-types")
    )


@_completer
def requests(api: Api, context: typer.Context) -> list[str]:
    return [f"{each['project']}/{each['name']}" for each in api.list_all("approvals")]
