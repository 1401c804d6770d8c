"""Renders the two units, and finds installed ones.

systemd ends every process in a unit's control group when the unit stops. So supervisord, and with
it the engines, has a unit of its own, and `up` in the other unit adopts it.
"""

import os
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from chandlery.adapters.home import Home, folder_from_environment
from chandlery.contract.errors import ChandleryError
from chandlery.stack.up_process import UNIT_VARIABLE

DEFAULT_NAME = "chandlery"
_HEADER = "# Written by `chandlery systemd install`. Make changes with `systemctl edit`."
_DELEGATION = ("# Each database gets a cgroup beneath this unit's.", "Delegate=cpu memory")
_NAME_PATTERN = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")
# systemd refuses these in a program's path, and would expand a `$` in its first argument.
_UNSAFE_IN_PROGRAM = re.compile(r"""[\x00-\x1f\x7f"'\\$]""")


@dataclass(frozen=True)
class UnitNames:
    name: str

    def __post_init__(self) -> None:
        if not _NAME_PATTERN.fullmatch(self.name) or self.name.endswith(("-engines", ".service")):
            raise ChandleryError(
                f"“{self.name}” cannot name the units. Use up to 64 letters, digits, dots, dashes"
                " and underscores, and end with neither -engines nor .service."
            )

    @property
    def main(self) -> str:
        return f"{self.name}.service"

    @property
    def engines(self) -> str:
        return f"{self.name}-engines.service"

    @property
    def both(self) -> tuple[str, str]:
        return self.engines, self.main


def is_system() -> bool:
    return os.geteuid() == 0


def get_unit_folder() -> Path:
    for_users = platformdirs.user_config_path("systemd") / "user"
    return folder_from_environment("CHANDLERY_SYSTEMD_DIR", "/etc/systemd/system", for_users)


def find_installed(home: Home) -> UnitNames | None:
    for file in sorted(get_unit_folder().glob("*-engines.service")):
        if belongs_to(file, home):
            return UnitNames(file.name.removesuffix("-engines.service"))
    return None


def belongs_to(file: Path, home: Home) -> bool:
    """Returns whether `chandlery systemd install` wrote this file for this home."""
    lines = _read_lines(file)
    return _HEADER in lines and _format_variable("CHANDLERY_HOME", str(home.root)) in lines


def runs_this_installation(names: UnitNames) -> bool:
    start = f"ExecStart={_quote(sys.executable)} "
    return all(
        any(line.startswith(start) for line in _read_lines(get_unit_folder() / unit))
        for unit in names.both
    )


def render(
    names: UnitNames,
    variables: Mapping[str, str],
    up_arguments: Sequence[str],
    settings: Path,
    *,
    system: bool,
) -> dict[str, str]:
    """Returns each unit's text, by file name."""
    folders = " ".join(_quote(variables[name]) for name in ("CHANDLERY_HOME", "CHANDLERY_TOOLS"))
    needs = [
        "Wants=network-online.target",
        "After=network-online.target",
        f"RequiresMountsFor={folders}",
    ]

    def unit(description: list[str], command: Sequence[str], service: list[str]) -> str:
        lines = [
            _HEADER,
            f"# Chandlery reads its settings from {settings} whenever it starts.",
            "",
            "[Unit]",
            *description,
            *(needs if system else []),
            "StartLimitIntervalSec=0",
            "",
            "[Service]",
            "Type=notify",
            *(_format_variable(*item) for item in variables.items()),
            f"ExecStart={_format_command(command)}",
            "Restart=on-failure",
            "RestartSec=5",
            "# Only the main process gets SIGTERM, and it stops the others in order.",
            "KillMode=mixed",
            "TimeoutStopSec=10min",
            *service,
            "",
            "[Install]",
            f"WantedBy={'multi-user' if system else 'default'}.target",
        ]
        return "".join(f"{line}\n" for line in lines)

    return {
        names.engines: unit(
            ["Description=Chandlery's databases and process supervisor"],
            ["systemd", "run-engines"],
            [
                "TimeoutStartSec=10min",
                "# One database that is killed for memory must not stop the others.",
                "OOMPolicy=continue",
                *(_DELEGATION if system else ()),
                "TasksMax=infinity",
                "LimitNOFILE=65536",
            ],
        ),
        names.main: unit(
            [
                "Description=Chandlery's console and controller",
                f"Requires={names.engines}",
                f"After={names.engines}",
            ],
            ["up", *up_arguments],
            [
                "# The first start downloads programs.",
                "TimeoutStartSec=30min",
                _format_variable(UNIT_VARIABLE, names.name),
            ],
        ),
    }


def _format_command(arguments: Sequence[str]) -> str:
    if unsafe := _UNSAFE_IN_PROGRAM.search(sys.executable):
        raise ChandleryError(
            f"systemd cannot run {sys.executable}, since the path contains {unsafe[0]!r}."
            " Install Chandlery in another folder."
        )
    words = [sys.executable, "-P", "-m", "chandlery.cli", *arguments]
    plain = re.compile(r"[\w./=:-]+", re.ASCII)
    quoted = [word if plain.fullmatch(word) else _quote(word) for word in words[1:]]
    return " ".join([_quote(words[0]), *quoted]).replace("$", "$$")


def _format_variable(name: str, value: str) -> str:
    return f"Environment={_quote(f'{name}={value}')}"


def _quote(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%")
    return '"' + re.sub(r"[\x00-\x1f\x7f]", lambda match: f"\\x{ord(match[0]):02x}", escaped) + '"'


def _read_lines(file: Path) -> list[str]:
    try:
        return file.read_text("utf-8", "replace").splitlines()
    except (FileNotFoundError, PermissionError):
        return []
