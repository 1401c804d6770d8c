"""Fits the engines' supervisord programs to a new home: they start before any reconcile."""

import re
import shlex
from configparser import ConfigParser, SectionProxy
from pathlib import Path

from chandlery.adapters.home import Home
from chandlery.adapters.supervisor import SETPRIV
from chandlery.adapters.tools import Toolset
from chandlery.controller.families.registry import find_toolset
from chandlery.stack.backup.paths import PathMapping

_TOOLSET_PATH_PATTERN = re.compile(r"(?P<prefix>/.*/(?P<name>[^/]+)-[0-9a-f]{8})/s?bin/[^/]+")


def find_toolsets(home: Home) -> dict[str, Toolset]:
    """Returns the toolsets that the engines use, keyed by the folder that each was in."""
    matches = filter(None, map(_TOOLSET_PATH_PATTERN.fullmatch, _command_paths(home)))
    return {match["prefix"]: tools for match in matches if (tools := find_toolset(match["name"]))}


def find_missing(staged: Home, home: Home) -> list[Path]:
    """Returns the system programs that the engines need and this machine lacks."""
    paths = map(Path, _command_paths(staged))
    return sorted(path for path in paths if not (path.is_relative_to(home.root) or path.exists()))


def relocate(home: Home, mapping: PathMapping) -> None:
    for file in _config_files(home):
        program = _read_config(file)
        changes = {
            "command": mapping.rewrite_command(program["command"]),
            "stdout_logfile": mapping.rewrite_text(program["stdout_logfile"]),
        }
        program.update({key: value.replace("%", "%%") for key, value in changes.items()})
        with file.open("w", encoding="utf-8") as stream:
            program.parser.write(stream, space_around_delimiters=False)


def _config_files(home: Home) -> list[Path]:
    return sorted(home.root.glob("supervisor/lasting/*.conf"))


def _read_config(file: Path) -> SectionProxy:
    parser = ConfigParser()
    parser.read_string(file.read_text("utf-8"))
    return parser[f"program:{file.stem}"]


def _command_paths(home: Home) -> set[str]:
    """Returns every absolute path in the commands, since a script may start the real program."""
    commands = (shlex.split(_read_config(file)["command"]) for file in _config_files(home))
    paths = {word for words in commands for word in words if word.startswith("/")}
    return paths - {SETPRIV}  # Only root needs it, and the next start checks that.
