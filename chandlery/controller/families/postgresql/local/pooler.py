"""Runs PgBouncer in front of the service's own ports, so it follows a failover like any client."""

import socket
import struct
from contextlib import suppress
from dataclasses import replace

from chandlery.adapters.ports import LOOPBACK
from chandlery.adapters.supervisor import ProgramStage
from chandlery.adapters.tools import find_system_program
from chandlery.controller.families.postgresql.blueprint import (
    POOLED,
    POOLED_READ_ONLY,
    READ_ONLY,
    READ_WRITE,
)
from chandlery.controller.families.postgresql.credentials import tenant_logins
from chandlery.controller.families.postgresql.local import tuning
from chandlery.controller.families.postgresql.local.layout import PostgresqlLayout
from chandlery.controller.planes.credentials import get_password
from chandlery.controller.planes.local.layout import HOST

PROGRAM = "pgbouncer"
PART_PREFIX = "pooler-"
UPSTREAM_ENDPOINTS = {POOLED: READ_WRITE, POOLED_READ_ONLY: READ_ONLY}
_AUTH_FILE = "pooler.users"
_SSL_REQUEST = struct.pack("!ii", 8, 80877103)


def reconcile(layout: PostgresqlLayout) -> str | None:
    """Starts and stops poolers to match the configuration. Returns a message if one cannot run."""
    supervisor = layout.plane.supervisor
    options = layout.engine.configuration.parameters.get("pooler", {})
    endpoints = [name for name in layout.endpoint_names if name in UPSTREAM_ENDPOINTS]
    parts = {
        f"{PART_PREFIX}{endpoint}-{number}": endpoint
        for endpoint in endpoints
        for number in range(int(options.get("instances", 1)))
    }
    names = [layout.program_name(part) for part in parts]
    # Most engines have never had one, and listing programs is expensive.
    if not (parts or (layout.config_folder / _AUTH_FILE).exists()):
        return None
    programs = supervisor.states(layout.program_name(PART_PREFIX))
    if surplus := [name for name in programs if name not in names]:
        supervisor.stop_and_remove(surplus)
    if not parts:
        return None
    if (binary := find_system_program(PROGRAM)) is None:
        return "PgBouncer is no longer installed on the data plane."
    files = {_AUTH_FILE: _render_auth_file(layout)} | {
        f"{name}.ini": _render_config(layout, name, options.get("mode", "transaction"), len(parts))
        for name in endpoints
    }
    changed = [layout.update_config(name, text) for name, text in files.items()]
    for name in names:
        if name in programs and any(changed):
            supervisor.signal(name, "HUP")
    commands = {
        part: [binary, layout.config_folder / f"{name}.ini"] for part, name in parts.items()
    }
    # Newer releases would wait for every client to leave.
    supervisor.run(
        *(
            replace(
                layout.build_program(part, [*command], ProgramStage.PROXY), stop_timeout_seconds=3
            )
            for part, command in commands.items()
        )
    )
    for name in names:
        if name in programs and programs[name].is_crashing:
            last_line = layout.plane.redact_paths(supervisor.last_log_line(name))
            return f"The pooler fails to start: {last_line}"
    return None


def disconnect_user(layout: PostgresqlLayout, username: str) -> None:
    """Restarts PgBouncer without a login, since it would keep that login's clients connected."""
    lines = layout.read_config(_AUTH_FILE).splitlines(keepends=True)
    others = [line for line in lines if not line.startswith(f'"{username}" ')]
    if others != lines:
        layout.write_config(_AUTH_FILE, "".join(others))
        for name in layout.plane.supervisor.states(layout.program_name(PART_PREFIX)):
            layout.plane.supervisor.signal(name, "KILL")


def is_reachable(layout: PostgresqlLayout, port: int) -> bool:
    """Checks only the TLS handshake, since PgBouncer knows none of the controller's logins."""
    with suppress(OSError), socket.create_connection((LOOPBACK, port), timeout=3) as plain:
        plain.sendall(_SSL_REQUEST)
        if plain.recv(1) == b"S":
            layout.ssl_context().wrap_socket(plain, server_hostname=HOST).close()
            return True
    return False


def _render_auth_file(layout: PostgresqlLayout) -> str:
    engine = layout.engine
    quoted = (
        (login.username.replace('"', '""'), get_password(engine, login.role))
        for login in tenant_logins(engine)
        if login.version
    )
    return "".join(f'"{username}" "{secret}"\n' for username, secret in quoted)


def _render_config(layout: PostgresqlLayout, endpoint: str, mode: str, processes: int) -> str:
    # Together they leave half of the engine's connections to direct clients.
    share = max(int(tuning.build_parameters(layout.engine)["max_connections"]) // 2 // processes, 1)
    return f"""\
[databases]
* = host={LOOPBACK} port={layout.port(UPSTREAM_ENDPOINTS[endpoint])}

[pgbouncer]
listen_addr = {LOOPBACK}
listen_port = {layout.port(endpoint)}
so_reuseport = 1
unix_socket_dir =
auth_type = scram-sha-256
auth_file = {layout.config_folder / _AUTH_FILE}
client_tls_sslmode = require
client_tls_cert_file = {layout.config_folder / "tls.crt"}
client_tls_key_file = {layout.config_folder / "tls.key"}
server_tls_sslmode = verify-ca
server_tls_ca_file = {layout.config_folder / "ca.crt"}
pool_mode = {mode}
max_client_conn = 900
default_pool_size = {share}
max_db_connections = {share}
server_login_retry = 1
ignore_startup_parameters = extra_float_digits
log_connections = 0
log_disconnections = 0
log_stats = 0
"""
