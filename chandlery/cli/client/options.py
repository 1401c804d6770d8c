"""The arguments and options that several commands share."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from chandlery.cli.client import completion
from chandlery.cli.client.logins import PROJECT_VARIABLE
from chandlery.cli.client.terminal import OutputFormat

DEFAULT_TIMEOUT = "30m"
_SECONDS_PER_UNIT = {"": 1, "s": 1, "m": 60, "h": 3600}


def parse_timeout(text: str) -> float:
    match = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([smh]?)", text.strip().lower())
    if not match:
        raise typer.BadParameter("Give a time such as 90s, 10m or 2h.")
    return float(match[1]) * _SECONDS_PER_UNIT[match[2]]


def flag(*names: str, **rest: Any) -> Any:
    """Declares a boolean option without the `<bool>` that Typer's help would show beside it."""
    return typer.Option(*names, metavar="", **rest)


def _validate_timeout(text: str) -> str:
    parse_timeout(text)
    return text


ServiceName = Annotated[
    str,
    typer.Argument(
        metavar="SERVICE", help="The service's name.", autocompletion=completion.complete_services
    ),
]
ProjectOption = Annotated[
    str | None,
    typer.Option(
        "--project",
        "-p",
        metavar="NAME",
        envvar=PROJECT_VARIABLE,
        show_envvar=False,
        help="In place of your default project.",
        autocompletion=completion.complete_projects,
    ),
]
Output = Annotated[OutputFormat, typer.Option("--output", "-o", help="How to print the result.")]
DryRun = Annotated[
    bool, flag("--dry-run", help="Check everything, show the result, change nothing.")
]
Wait = Annotated[bool, flag("--wait", help="Show progress until it is done.")]
Timeout = Annotated[
    str, typer.Option(metavar="TIME", help="How long --wait waits.", callback=_validate_timeout)
]
Yes = Annotated[bool, flag("--yes", "-y", help="Do not ask for confirmation.")]
IdempotencyKey = Annotated[
    str | None,
    typer.Option(
        "--idempotency-key", metavar="KEY", help="Retries with the same key act only once."
    ),
]
ParametersFile = Annotated[
    Path | None,
    typer.Option("--parameters", metavar="FILE", help="Parameters as JSON, or - for stdin."),
]
