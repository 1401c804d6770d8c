"""The engines' programs, which supervisord starts before any controller has looked at them."""

import re
import shlex
from configparser import ConfigParser, SectionProxy
from pathlib import Path

from chandlery.adapters.files import SystemAccount
from chandlery.adapters.home import Home
from chandlery.adapters.tools import Toolset
from chandlery.controller.families.registry import find_toolset
from chandlery.stack.backup.paths import PathMapping

_TOOLSET_PATH_PATTERN = re.compile(r"(?P<prefix>/.*/(?P<name>[^/]+)-[0-9a-f]{8})/s?bin/[^/]+")


def find_toolsets(home: Home) -> dict[str, Toolset]:
    """By the folder that each was in."""
    fetched = filter(None, map(_TOOLSET_PATH_PATTERN.fullmatch, _command_paths(home)))
    return {each["prefix"]: tools for each in fetched if (tools := find_toolset(each["name"]))}


def find_missing(draft: Home, home: Home) -> list[Path]:
    """Of the system's own."""
    named = map(Path, _command_paths(draft))
    return sorted(each for each in named if not (each.is_relative_to(home.root) or each.exists()))


def relocate(home: Home, move: PathMapping, account: SystemAccount | None) -> None:
    for file in _config_files(home):
        program = _read_config(file)
        changes = {
            "command": move.rewrite_command(program["command"]),
            "stdout_logfile": move.rewrite_text(program["stdout_logfile"]),
            **({"user": account.name} if account else {}),
        }
        program.pop("user", None)
        program.update({key: value.replace("%", "%%") for key, value in changes.items()})
        with file.open("w", encoding="utf-8") as opened:
            program.parser.write(opened, space_around_delimiters=False)


def _config_files(home: Home) -> list[Path]:
    return sorted(home.root.glob("supervisor/lasting/*.conf"))


def _read_config(file: Path) -> SectionProxy:
    parser = ConfigParser()
    parser.read_string(file.read_text("utf-8"))
    return parser[f"program:{file.stem}"]


def _command_paths(home: Home) -> set[str]:
    """Any word may be the program, since a script may start it."""
    commands = (shlex.split(_read_config(file)["command"]) for file in _config_files(home))
    return {word for each in commands for word in each if word.startswith("/")}
