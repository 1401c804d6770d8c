"""The arguments and options that several commands share."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from chandlery.cli.client import completion
from chandlery.cli.client.logins import PROJECT
from chandlery.cli.client.terminal import Format

USUAL_TIMEOUT = "30m"
_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600}


def seconds_of(typed: str) -> float:
    found = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([smh]?)", typed.strip().lower())
    if not found:
        raise typer.BadParameter("Give a time such as 90s, 10m or 2h.")
    return float(found[1]) * _SECONDS[found[2]]


def flag(*names: str, **rest: Any) -> Any:
    """Typer's help would show `<bool>` beside it, as if it took a value."""
    return typer.Option(*names, metavar="", **rest)


def _checked(typed: str) -> str:
    seconds_of(typed)
    return typed


ServiceName = Annotated[
    str, typer.Argument(metavar="SERVICE", help="Its name.", autocompletion=completion.services)
]
InProject = Annotated[
    str | None,
    typer.Option(
        "--project",
        "-p",
        metavar="NAME",
        envvar=PROJECT,
        show_envvar=False,
        help="In place of your default project.",
        autocompletion=completion.projects,
    ),
]
Output = Annotated[Format, typer.Option("--output", "-o", help="How to print the result.")]
DryRun = Annotated[
    bool, flag("--dry-run", help="Check everything, show the result, change nothing.")
]
Wait = Annotated[bool, flag("--wait", help="Show progress until it is done.")]
Timeout = Annotated[
    str, typer.Option(metavar="TIME", help="How long --wait waits.", callback=_checked)
]
Yes = Annotated[bool, flag("--yes", "-y", help="Do not ask for confirmation.")]
Key = Annotated[
    str | None,
    typer.Option(
        "--idempotency-key", metavar="KEY", help="Run again with this key, it acts only once."
    ),
]
ParametersFile = Annotated[
    Path | None,
    typer.Option("--parameters", metavar="FILE", help="Parameters as JSON, or - for stdin."),
]
