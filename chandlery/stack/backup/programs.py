"""The engines' programs, which supervisord starts before any controller has looked at them."""

import re
import shlex
from configparser import ConfigParser, SectionProxy
from pathlib import Path

from chandlery.adapters.files import Account
from chandlery.adapters.home import Home
from chandlery.adapters.tools import Toolset
from chandlery.controller.families import toolset_named
from chandlery.stack.backup.paths import Move

_FETCHED = re.compile(r"(?P<prefix>/.*/(?P<name>[^/]+)-[0-9a-f]{8})/s?bin/[^/]+")


def toolsets_of(home: Home) -> dict[str, Toolset]:
    """By the folder that each was in."""
    fetched = filter(None, map(_FETCHED.fullmatch, _paths_named(home)))
    return {each["prefix"]: tools for each in fetched if (tools := toolset_named(each["name"]))}


def absent_from(draft: Home, home: Home) -> list[Path]:
    """Of the system's own."""
    named = map(Path, _paths_named(draft))
    return sorted(each for each in named if not (each.is_relative_to(home.root) or each.exists()))


def relocate(home: Home, move: Move, account: Account | None) -> None:
    for file in _files(home):
        program = _read(file)
        changes = {
            "command": move.command(program["command"]),
            "stdout_logfile": move.text(program["stdout_logfile"]),
            **({"user": account.name} if account else {}),
        }
        program.pop("user", None)
        program.update({key: value.replace("%", "%%") for key, value in changes.items()})
        with file.open("w", encoding="utf-8") as opened:
            program.parser.write(opened, space_around_delimiters=False)


def _files(home: Home) -> list[Path]:
    return sorted(home.root.glob("supervisor/lasting/*.conf"))


def _read(file: Path) -> SectionProxy:
    parser = ConfigParser()
    parser.read_string(file.read_text("utf-8"))
    return parser[f"program:{file.stem}"]


def _paths_named(home: Home) -> set[str]:
    """Any word may be the program, since a script may start it."""
    commands = (shlex.split(_read(file)["command"]) for file in _files(home))
    return {word for each in commands for word in each if word.startswith("/")}
