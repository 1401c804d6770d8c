"""Calls `systemctl` and `loginctl`: for the system's manager as root, and else for the user's."""

import os
import pwd
import subprocess

from chandlery.contract.errors import ChandleryError
from chandlery.stack.systemd.units import is_system


def run(*arguments: str) -> None:
    result = _call("systemctl", *_scope(), *arguments)
    if result.returncode:
        cause = " ".join(result.stderr.split()) or f"exit status {result.returncode}."
        raise ChandleryError(f"`{format_command(*arguments)}` failed: {cause}")


def query(verb: str, unit: str) -> str:
    """Returns the answer to `is-active` or `is-enabled`, such as `active` or `disabled`."""
    result = _call("systemctl", *_scope(), verb, unit)
    return result.stdout.strip() or "unknown"


def format_command(*arguments: str, program: str = "systemctl") -> str:
    return " ".join([program, *_scope(), *arguments])


def starts_at_boot() -> bool:
    """Returns whether the manager starts at boot. A user's does only with lingering on."""
    return (
        is_system()
        or _call("loginctl", "show-user", _get_user(), "--property=Linger").stdout.strip()
        == "Linger=yes"
    )


def enable_lingering() -> bool:
    return _call("loginctl", "--no-ask-password", "enable-linger", _get_user()).returncode == 0


def format_lingering_remedy() -> str:
    return (
        "The units stop when you log out, and do not start at boot."
        f" Run `sudo loginctl enable-linger {_get_user()}`."
    )


def _get_user() -> str:
    return pwd.getpwuid(os.geteuid()).pw_name


def _scope() -> list[str]:
    return [] if is_system() else ["--user"]


def _call(*command: str) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(command, capture_output=True, text=True, check=False)
    except FileNotFoundError:
        return subprocess.CompletedProcess(command, 127, "", f"{command[0]} is not installed.")
