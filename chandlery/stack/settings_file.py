"""Reads `chandlery.env` in the home: environment variables that every start and restart applies."""

import os
import re
from pathlib import Path

from chandlery.adapters.home import Home
from chandlery.contract.errors import ChandleryError

# Running engines depend on these, and the file cannot be found without the first.
FIXED_VARIABLES = ("CHANDLERY_HOME", "CHANDLERY_TOOLS", "CHANDLERY_ENGINE_USER")
_ASSIGNMENT = re.compile(r"(?:export\s+)?(?P<name>[A-Za-z_][A-Za-z0-9_]*)\s*=\s*(?P<value>[^\0]*)")


def get_path(home: Home) -> Path:
    return home.root / "chandlery.env"


def read(home: Home) -> dict[str, str]:
    """Returns the file's variables. Errors never quote a line, since it may hold a password."""
    path = get_path(home)
    try:
        text = path.read_text("utf-8-sig")
    except FileNotFoundError:
        return {}
    except UnicodeDecodeError:
        raise ChandleryError(f"{path} is not UTF-8 text.") from None
    variables = {}
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line or line.startswith("#"):
            continue
        where = f"{path}, line {number}"
        if not (match := _ASSIGNMENT.fullmatch(line)):
            raise ChandleryError(f"{where}: write NAME=value, or start a comment with #.")
        name, value = match["name"], match["value"]
        if name in FIXED_VARIABLES:
            raise ChandleryError(f"{where}: {name} can be set only in the environment.")
        if value.startswith(("'", '"')):
            if not value[1:].endswith(value[0]):
                raise ChandleryError(f"{where}: the value of {name} must end with its quote.")
            value = value[1:-1]
        variables[name] = value
    return variables


def apply(home: Home) -> None:
    """Sets the file's variables in this process. They win, so that an edit always takes effect."""
    os.environ.update(read(home))


def format_line(name: str, value: str) -> str:
    if "\n" in value or "\r" in value:
        raise ChandleryError(f"{name} has a line break, which a settings file cannot hold.")
    return f'{name}="{value}"\n'
