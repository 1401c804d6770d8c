"""Rewrites the paths in a restored home's configuration, escaped as each file type needs.

The controller would rewrite most of it, but not before supervisord has started the engines on the
old home's data, and never for a retained engine.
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
    """The new path of each old folder."""

    def rewrite_text(self, old: str) -> str:
        """Replaces the folders in one pass, since a new folder may lie within an old one."""
        folders = "|".join(map(re.escape, sorted(self.folders, key=len, reverse=True)))
        pattern = rf"""(?<![^\s"=>])(?:{folders})(?=/)"""
        return re.sub(pattern, lambda match: self.folders[match[0]], old)

    def rewrite_command(self, old: str) -> str:
        """Replaces the folders in a shell command, whose words may be `name=value`."""
        return shlex.join(map(self.rewrite_text, shlex.split(old)))

    def with_escaping(
        self, old: Callable[[str], str], new: Callable[[str], str] = str
    ) -> "PathMapping":
        return PathMapping({old(key): new(value) for key, value in self.folders.items()})


def relocate(home: Home, mapping: PathMapping) -> None:
    valkey = PathMapping({**mapping.folders, **mapping.with_escaping(_escape_for_valkey).folders})
    rewrites: dict[str, Callable[[str], str]] = {
        "engines/*/config/*.conf": mapping.rewrite_text,
        "engines/*/config/*.cnf": mapping.rewrite_text,
        "engines/*/config/*.ini": mapping.rewrite_text,
        "engines/*/config/archive-to": mapping.rewrite_text,
        "engines/*/config/*.xml": mapping.with_escaping(escape, escape).rewrite_text,
        "engines/*/config/*.yml": lambda text: _rewrite_json(text, mapping, indent=1),
        "engines/*/member-*/valkey.conf": valkey.rewrite_text,
        "engines/*/sentinel-*/sentinel.conf": valkey.rewrite_text,
        "demo.json": lambda text: _rewrite_json(text, mapping, indent=2) + "\n",
    }
    for pattern, change in rewrites.items():
        for file in home.root.glob(pattern):
            rewrite_file(file, change)


def rewrite_file(file: Path, change: Callable[[str], str]) -> None:
    """Rewrites a file in place, so that it keeps its mode. Skips a symbolic link."""
    if not file.is_symlink():
        text = file.read_text("utf-8", "surrogateescape")
        file.write_text(change(text), "utf-8", "surrogateescape")


def _escape_for_valkey(folder: str) -> str:
    return "".join(chr(byte) if byte < 0x7F else f"\\x{byte:02x}" for byte in folder.encode())


def _rewrite_json(text: str, mapping: PathMapping, indent: int) -> str:
    def rewrite(key: str, value: Any) -> Any:
        if isinstance(value, list):
            return [rewrite(key, item) for item in value]
        if not isinstance(value, str):
            return value
        return (mapping.rewrite_command if key in _COMMAND_KEYS else mapping.rewrite_text)(value)

    def rewrite_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        return {key: rewrite(key, value) for key, value in pairs}

    document = json.loads(text, object_pairs_hook=rewrite_object)
    return json.dumps(document, indent=indent, ensure_ascii=False)
