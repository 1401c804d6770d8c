"""Settings that the console and the controller both read from the environment."""

import os
import socket

from chandlery.adapters.ports import LOOPBACK
from chandlery.contract.errors import ChandleryError

_TRUE_VALUES, _FALSE_VALUES = ("on", "true", "yes", "1"), ("off", "false", "no", "0")


def get_bool(variable: str, default: str) -> bool:
    """Reads an on/off variable. Any other value is an error, so a typo turns no protection off."""
    value = os.environ.get(variable, "").strip().lower() or default
    if value not in (*_TRUE_VALUES, *_FALSE_VALUES):
        raise ChandleryError(f"{variable} must be on or off, not “{value}”.")
    return value in _TRUE_VALUES


def is_first_backup_enabled() -> bool:
    return get_bool("CHANDLERY_FIRST_BACKUP", "on")


def require_variables(*variables: str) -> None:
    if missing := [name for name in variables if not os.environ.get(name, "").strip()]:
        raise ChandleryError(
            f"{', '.join(missing)} must be set. See docs/administrators/deploying.md."
        )


def get_secret(variable: str, min_length: int) -> str:
    require_variables(variable)
    if len(value := os.environ[variable].strip()) < min_length:
        raise ChandleryError(
            f"{variable} needs at least {min_length} characters. `openssl rand -hex 32` makes one."
        )
    return value


def pod_name() -> str:
    return os.environ.get("CHANDLERY_POD_NAME") or socket.gethostname()


def pod_ip() -> str:
    """Returns the address on which a deployed process listens, and other pods reach it."""
    return os.environ.get("CHANDLERY_POD_IP") or LOOPBACK
