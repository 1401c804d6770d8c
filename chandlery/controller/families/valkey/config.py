"""Valkey's settings, and the directives that both data planes give its members."""

import re
from collections.abc import Mapping
from pathlib import Path

from chandlery.contract.quantities import MIB, format_bytes, parse_bytes
from chandlery.controller.families.shared.schemas import find_range_problem
from chandlery.controller.families.valkey.blueprint import MEMORY_UNITS
from chandlery.controller.planes.credentials import get_password
from chandlery.controller.planes.interface import Engine
from chandlery.controller.planes.logins import ADMIN_LOGIN

ACL_FILE = "users.acl"
SENTINEL_GROUP = "main"
SCRIPT_TIMEOUT_SECONDS = 300
"""How long a script may block a member before the member is restarted."""
MAX_CLIENTS = 10_000
SERVER_MAXCLIENTS = MAX_CLIENTS + 200
"""The server's own limit: all that nginx can pass on, and room for our own connections."""
_SETTING_RANGES = {"maxclients": (50, MAX_CLIENTS), "timeout": (0, 2**31 - 1)}


def effective_settings(engine: Engine) -> dict[str, str]:
    """Returns every tenant setting with its default, so that removing an override resets it."""
    return {
        "maxmemory": str(parse_bytes(engine.configuration.memory) * 3 // 4),
        "maxmemory-policy": "noeviction",
        "appendfsync": "always",
        "maxclients": "2000",
        "timeout": "0",
        "notify-keyspace-events": "",
        **engine.configuration.settings,
    }


def server_settings(engine: Engine) -> dict[str, str]:
    """Returns the settings that the server enforces. nginx enforces `maxclients`."""
    return {key: value for key, value in effective_settings(engine).items() if key != "maxclients"}


def maxclients(engine: Engine) -> int:
    return int(effective_settings(engine)["maxclients"])


def too_small_message(engine: Engine) -> str:
    """Returns the refusal of a restore that does not fit. `{needed}` stands for MiB."""
    return (
        "The backup needs {needed} MiB of memory, but this service's maxmemory is"
        f" {format_bytes(maxmemory(engine))}. Restore it with more memory, or a higher maxmemory."
    )


def maxmemory(engine: Engine) -> int:
    _, number, unit = re.split(r"([0-9]+)", effective_settings(engine)["maxmemory"].lower())
    return int(number) * (MEMORY_UNITS[unit] if unit else 1)


def find_problem(engine: Engine) -> str | None:
    values, memory = effective_settings(engine), parse_bytes(engine.configuration.memory)
    if not 16 * MIB <= maxmemory(engine) <= memory:
        return f"maxmemory must be between 16 MiB and the member's memory, {format_bytes(memory)}."
    return find_range_problem(values, _SETTING_RANGES)


def format_directives(values: Mapping[str, object]) -> str:
    return "".join(f'{key} "{value}"\n' for key, value in values.items())


def tls_directives(folder: Path | str, port: int) -> dict[str, object]:
    return {
        "port": 0,
        "tls-port": port,
        "tls-cert-file": f"{folder}/tls.crt",
        "tls-key-file": f"{folder}/tls.key",
        "tls-ca-cert-file": f"{folder}/ca.crt",
        "tls-auth-clients": "no",
        "tls-replication": "yes",
        "set-proc-title": "no",
    }


def fixed_directives(engine: Engine) -> dict[str, object]:
    return {
        "appendonly": engine.configuration.parameters["appendonly"],
        "databases": int(engine.configuration.parameters["databases"]),
        "maxclients": SERVER_MAXCLIENTS,
        "primaryuser": ADMIN_LOGIN,
        "primaryauth": get_password(engine, ADMIN_LOGIN),
        "repl-diskless-sync-delay": 0,
        "sanitize-dump-payload": "clients",
    }


def sentinel_directives(host: str, port: int, quorum: int, secret: str) -> list[str]:
    """Returns a Sentinel's initial directives."""
    return [
        f"monitor {SENTINEL_GROUP} {host} {port} {quorum}",
        f"auth-user {SENTINEL_GROUP} {ADMIN_LOGIN}",
        f"auth-pass {SENTINEL_GROUP} {secret}",
        f"down-after-milliseconds {SENTINEL_GROUP} 5000",
        f"failover-timeout {SENTINEL_GROUP} 10000",
    ]
