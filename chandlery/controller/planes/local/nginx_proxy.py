"""A replicated engine's ports: nginx passes each connection, TLS untouched, to the right member.

The engine's own failover rewrites `UPSTREAM_FILE` and signals nginx, with no help from us.
"""

from collections.abc import Iterable
from pathlib import Path

from chandlery.adapters.files import write_private
from chandlery.adapters.ports import LOOPBACK
from chandlery.adapters.supervisor import Program, ProgramStage
from chandlery.adapters.tools import Toolset
from chandlery.controller.planes.local.layout import EngineLayout

PROGRAM_PART = "proxy"
UPSTREAM_FILE, PID_FILE = "primary.conf", "nginx.pid"
_CONFIG_FILE, _READERS_FILE = "nginx.conf", "readers.conf"
# Members tell other machines' clients from this one's by the loopback address that they come from.
_KEEP_CLIENT_ADDRESS = "    proxy_bind $remote_addr;\n"
# A killed master leaves its workers, which would keep the ports and follow no failover.
START_SCRIPT = f"""\
run=$1; shift
[ ! -e "$run/{PID_FILE}" ] || for proc in /proc/[0-9]*; do
    [ "$proc/cwd" -ef "$run" ] && [ "$proc/exe" -ef "$1" ] && kill -KILL "${{proc#/proc/}}"
done
exec "$@"
"""


def format_upstream(port: int, options: str = "") -> str:
    return f"server {LOOPBACK}:{port}{options};\n"


def prepare_program(
    layout: EngineLayout,
    tools: Toolset,
    writing: str,
    reading: str,
    max_clients: int,
    limits: tuple[int, int] = (0, 0),
) -> Program:
    """`tools` hold nginx. No upgrade of the engine may replace them while it runs.

    `limits` are the most connections that the writing and the reading port accept.
    """
    run = layout.make_engine_folder(layout.run_folder)
    if not (run / UPSTREAM_FILE).exists():
        route_to_primary(layout, 1)
    if not (layout.config_folder / _READERS_FILE).exists():
        layout.write_config(_READERS_FILE, "")
    stream = f"""\
    upstream primary {{ include "{run / UPSTREAM_FILE}"; }}
    upstream readers {{
        # nginx refuses a group that holds only a backup.
        server {LOOPBACK}:1 down;
        include "{layout.config_folder / _READERS_FILE}";
        server {LOOPBACK}:{layout.port(writing)} backup max_fails=0;
    }}
"""
    stream += format_listener(layout.port(writing), "primary", limits[0])
    stream += format_listener(layout.port(reading), "readers", limits[1])
    return build_program(layout, tools, stream, max_clients)


def format_listener(port: int, target: str, limit: int) -> str:
    """Returns an nginx `server` block. A `limit` of 0 accepts any number of connections."""
    limiting = f" limit_conn ports {limit};" if limit else ""
    listen = f"listen {LOOPBACK}:{port} so_keepalive=on;"
    return f"    server {{ {listen} proxy_pass {target};{limiting} }}\n"


def build_program(layout: EngineLayout, tools: Toolset, stream: str, clients: int) -> Program:
    """Configures nginx with the contents of its `stream` block, and reloads it after a change."""
    run = layout.make_engine_folder(layout.run_folder)
    text = format_config(tools, run, stream + _KEEP_CLIENT_ADDRESS, clients)
    if layout.update_config(_CONFIG_FILE, text):
        layout.plane.supervisor.signal(layout.program_name(PROGRAM_PART), "HUP")
    return describe_program(layout, PROGRAM_PART, tools, run, layout.config_folder / _CONFIG_FILE)


def keep_client_addresses(layout: EngineLayout) -> None:
    """Updates the proxy of an engine that an older release retained, which nothing rewrites."""
    text = layout.read_config(_CONFIG_FILE)
    if text and _KEEP_CLIENT_ADDRESS not in text:
        layout.write_config(_CONFIG_FILE, text.removesuffix("}\n") + _KEEP_CLIENT_ADDRESS + "}\n")
        layout.plane.supervisor.signal(layout.program_name(PROGRAM_PART), "HUP")


def format_config(tools: Toolset, run: Path, stream: str, clients: int) -> str:
    return f"""\
load_module "{tools.prefix}/lib/nginx/modules/ngx_stream_module.so";
daemon off;
working_directory "{run}";
worker_rlimit_nofile {2 * clients + 200};
pid "{run / PID_FILE}";
error_log stderr warn;
events {{ worker_connections {2 * clients + 100}; }}
stream {{
    limit_conn_zone $server_port zone=ports:64k;
    # The default would cut a pooled connection after ten idle minutes.
    proxy_timeout 21d;
{stream}}}
"""


def describe_program(
    layout: EngineLayout, part: str, tools: Toolset, run: Path, config: Path
) -> Program:
    start, nginx = layout.write_config("nginx.sh", START_SCRIPT), tools.prefix / "sbin" / "nginx"
    command: list[str | Path] = ["sh", start, run, nginx, "-e", "stderr", "-p", run, "-c", config]
    return layout.build_program(part, command, ProgramStage.PROXY)


def set_read_replicas(layout: EngineLayout, replicas: Iterable[int]) -> None:
    # By default nginx shuns a replica for ten seconds after it refused once, as in a restart.
    servers = (format_upstream(layout.member_port(replica), " max_fails=0") for replica in replicas)
    if layout.update_config(_READERS_FILE, "".join(servers)):
        layout.plane.supervisor.signal(layout.program_name(PROGRAM_PART), "HUP")


def get_routed_primary(layout: EngineLayout, members: Iterable[int]) -> int | None:
    """Returns the member that nginx routes writes to."""
    file = layout.run_folder / UPSTREAM_FILE
    target = file.read_text("utf-8") if file.exists() else ""
    return next(
        (member for member in members if format_upstream(layout.member_port(member)) == target),
        None,
    )


def route_to_primary(layout: EngineLayout, ordinal: int) -> None:
    """Routes writes to a member: at first start, or if the engine's failover failed to."""
    target = layout.run_folder / UPSTREAM_FILE
    write_private(target, format_upstream(layout.member_port(ordinal)), layout.account)
    layout.plane.supervisor.signal(layout.program_name(PROGRAM_PART), "HUP")
