"""One member's configuration."""

import re
from collections.abc import Mapping
from pathlib import Path

from chandlery.adapters.files import write_private
from chandlery.adapters.ports import LOOPBACK
from chandlery.contract.quantities import MIB, format_bytes, parse_bytes
from chandlery.controller.planes.credentials import get_password
from chandlery.controller.planes.interface import Engine
from chandlery.controller.planes.local.layout import EngineLayout, member_part
from chandlery.controller.planes.logins import ADMIN_LOGIN

ACL_FILE = "users.acl"
SENTINEL_GROUP = "main"
MAX_CLIENTS = 10_000
SERVER_MAXCLIENTS = MAX_CLIENTS + 200
"""The server's own limit: all that nginx can pass on, and room for our own connections."""
_MEMORY_UNITS = {"": 1, "k": 10**3, "kb": 2**10, "m": 10**6, "mb": 2**20, "g": 10**9, "gb": 2**30}
_SETTING_RANGES = {"maxclients": (50, MAX_CLIENTS), "timeout": (0, 2**31 - 1)}


def effective_settings(engine: Engine) -> dict[str, str]:
    """All that a tenant can change, so that taking one back sets it too."""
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
    return int(number) * _MEMORY_UNITS[unit]


def find_problem(engine: Engine) -> str | None:
    values, memory = effective_settings(engine), parse_bytes(engine.configuration.memory)
    if not 16 * MIB <= maxmemory(engine) <= memory:
        return f"maxmemory must be between 16 MiB and the member's memory, {format_bytes(memory)}."
    for key, (least, most) in _SETTING_RANGES.items():
        if not least <= int(values[key]) <= most:
            return f"{key} must be between {least} and {most}."
    return None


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


def listen_directives(layout: EngineLayout, port: int) -> dict[str, object]:
    return {"bind": LOOPBACK} | tls_directives(layout.config_folder, port)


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
    """What a Sentinel is first told."""
    return [
        f"monitor {SENTINEL_GROUP} {host} {port} {quorum}",
        f"auth-user {SENTINEL_GROUP} {ADMIN_LOGIN}",
        f"auth-pass {SENTINEL_GROUP} {secret}",
        f"down-after-milliseconds {SENTINEL_GROUP} 5000",
        f"failover-timeout {SENTINEL_GROUP} 10000",
    ]


def server_port(layout: EngineLayout, ordinal: int) -> int:
    """Returns the port that a member listens on. nginx has a lone member's, for tenants."""
    return layout.member_port(ordinal) if len(layout.ordinals) > 1 else layout.port("server")


def configured_port(layout: EngineLayout, ordinal: int) -> int:
    """Returns the port in a member's file. An engine kept by an older release has its old one."""
    text = layout.read_config(settings_file(layout, ordinal).name)
    found = re.search(r'^tls-port "(\d+)"$', text, re.MULTILINE)
    return int(found[1]) if found else server_port(layout, ordinal)


def settings_file(layout: EngineLayout, ordinal: int) -> Path:
    return layout.config_folder / f"{member_part(ordinal)}.conf"


def write_member_config(layout: EngineLayout, ordinal: int) -> Path:
    """Returns the member's own file, in which Sentinel has it record whom it follows."""
    engine, folder = layout.engine, layout.make_engine_folder(layout.member_folder(ordinal))
    port, ours = server_port(layout, ordinal), settings_file(layout, ordinal)
    if ours.exists() and format_directives(
        {"maxclients": SERVER_MAXCLIENTS}
    ) not in layout.read_config(ours.name):
        # An older release started it, with another command and maybe on the port that nginx needs.
        # The driver starts it again.
        layout.plane.supervisor.stop_and_remove([layout.program_name(member_part(ordinal))])
    values = listen_directives(layout, port) | {
        "dir": layout.make_engine_folder(layout.data_folder(ordinal)),
        "aclfile": layout.config_folder / ACL_FILE,
        **fixed_directives(engine),
        # A copy that is being restored must lose no key to a smaller limit.
        **({} if layout.scratch_job else server_settings(engine)),
    }
    layout.write_config(ours.name, format_directives(values))
    if not (own := folder / "valkey.conf").exists():
        follows = f"replicaof {LOOPBACK} {layout.member_port(1)}\n" if ordinal > 1 else ""
        write_private(own, format_directives({"include": ours}) + follows, layout.plane.account)
    return own
