"""The service's ports: nginx passes each connection, TLS untouched, to the right member."""

from collections.abc import Iterable

from adapters.files import make_folder, write_private
from adapters.ports import LOOPBACK
from adapters.supervisor import Program, Stage
from runtime.families.postgresql.blueprint import READ_ONLY
from runtime.families.postgresql.local.layout import Layout
from runtime.families.postgresql.local.releases import DEFAULT_TOOLS
from runtime.families.postgresql.local.route_script import PID_FILE, UPSTREAM_FILE, upstream

PART = "proxy"
_READERS = "readers.conf"
# Not the engine's own programs, which an upgrade replaces while nginx runs.
_NGINX = DEFAULT_TOOLS


def prepare(layout: Layout) -> Program:
    run = make_folder(layout.run, owner=layout.plane.account)
    if not (run / UPSTREAM_FILE).exists():
        route_to(layout, 1)
    if not (layout.config / _READERS).exists():
        layout.write(_READERS, "")
    config = layout.write(
        "nginx.conf",
        f"""\
load_module "{_NGINX.prefix}/lib/nginx/modules/ngx_stream_module.so";
daemon off;
pid "{run / PID_FILE}";
error_log stderr warn;
events {{ worker_connections 4200; }}
stream {{
    upstream primary {{ include "{run / UPSTREAM_FILE}"; }}
    upstream readers {{
        # nginx refuses a group that holds only a backup.
        server {LOOPBACK}:1 down;
        include "{layout.config / _READERS}";
        server {LOOPBACK}:{layout.endpoint_port} backup max_fails=0;
    }}
    # The default would cut a pooled connection after ten idle minutes.
    proxy_timeout 21d;
    server {{
        listen {LOOPBACK}:{layout.endpoint_port} so_keepalive=on;
        proxy_pass primary;
    }}
    server {{
        listen {LOOPBACK}:{layout.port(READ_ONLY)} so_keepalive=on;
        proxy_pass readers;
    }}
}}
""",
    )
    nginx = _NGINX.prefix / "sbin" / "nginx"
    return layout.program(PART, [nginx, "-e", "stderr", "-p", run, "-c", config], Stage.DOOR)


def read_from(layout: Layout, replicas: Iterable[int]) -> None:
    if layout.rewrite(_READERS, "".join(upstream(layout.member_port(each)) for each in replicas)):
        layout.plane.supervisor.signal(layout.program_name(PART), "HUP")


def routed_to(layout: Layout) -> int | None:
    """The member that was last made primary."""
    file = layout.run / UPSTREAM_FILE
    target = file.read_text("utf-8") if file.exists() else ""
    return next(
        (
            each
            for each in layout.existing_members()
            if upstream(layout.member_port(each)) == target
        ),
        None,
    )


def route_to(layout: Layout, ordinal: int) -> None:
    """The controller's way of doing what `route_script` does, should a callback be missed."""
    target = layout.run / UPSTREAM_FILE
    write_private(target, upstream(layout.member_port(ordinal)), layout.plane.account)
    layout.plane.supervisor.signal(layout.program_name(PART), "HUP")
