"""Puts the new home's paths into its configuration, spelt as each kind of file spells them.

The controller would renew most of it, but not before supervisord has started the engines on the
old home's data, and never for an engine that was kept when its service was deleted.
"""

import json
import re
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

from chandlery.adapters.home import Home

_COMMAND_KEYS = {"archive_command", "on_start", "on_restart", "on_role_change"}


@dataclass(frozen=True)
class PathMapping:
    folders: Mapping[str, str]
    """Each old one's successor."""

    def rewrite_text(self, old: str) -> str:
        """In one pass, since a new folder may lie within an old one."""
        folders = "|".join(map(re.escape, sorted(self.folders, key=len, reverse=True)))
        pattern = rf"""(?<![^\s"=>])(?:{folders})(?=/)"""
        return re.sub(pattern, lambda found: self.folders[found[0]], old)

    def rewrite_command(self, old: str) -> str:
        """A shell's line, whose words may be `name=value`."""
        return shlex.join(map(self.rewrite_text, shlex.split(old)))

    def with_escaping(
        self, old: Callable[[str], str], new: Callable[[str], str] = str
    ) -> "PathMapping":
        return PathMapping({old(key): new(value) for key, value in self.folders.items()})


def relocate(home: Home, move: PathMapping) -> None:
    by_valkey = PathMapping({**move.folders, **move.with_escaping(_escape_for_valkey).folders})
    rewrites: dict[str, Callable[[str], str]] = {
        "engines/*/config/*.conf": move.rewrite_text,
        "engines/*/config/*.cnf": move.rewrite_text,
        "engines/*/config/*.ini": move.rewrite_text,
        "engines/*/config/archive-to": move.rewrite_text,
        "engines/*/config/*.xml": move.with_escaping(escape, escape).rewrite_text,
        "engines/*/config/*.yml": lambda text: _rewrite_json(text, move, indent=1),
        "engines/*/member-*/valkey.conf": by_valkey.rewrite_text,
        "engines/*/sentinel-*/sentinel.conf": by_valkey.rewrite_text,
        "demo.json": lambda text: _rewrite_json(text, move, indent=2) + "\n",
    }
    for pattern, change in rewrites.items():
        for file in home.root.glob(pattern):
            rewrite_file(file, change)


def rewrite_file(file: Path, change: Callable[[str], str]) -> None:
    """In place, so that it keeps its mode."""
    if not file.is_symlink():
        text = file.read_text("utf-8", "surrogateescape")
        file.write_text(change(text), "utf-8", "surrogateescape")


def _escape_for_valkey(folder: str) -> str:
    return "".join(chr(each) if each < 0x7F else f"\\x{each:02x}" for each in folder.encode())


def _rewrite_json(text: str, move: PathMapping, indent: int) -> str:
    def moved(key: str, value: Any) -> Any:
        if isinstance(value, list):
            return [moved(key, each) for each in value]
        if not isinstance(value, str):
            return value
        return move.rewrite_command(value) if key in _COMMAND_KEYS else move.rewrite_text(value)

    def mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        return {key: moved(key, value) for key, value in pairs}

    document = json.loads(text, object_pairs_hook=mapping)
    return json.dumps(document, indent=indent, ensure_ascii=False)
