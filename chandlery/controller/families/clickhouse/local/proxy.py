"""The nginx that limits tenants' connections.

ClickHouse serves all its ports from one pool of threads and reserves none. So the pool is larger
than tenants can fill, and our own work connects to the server directly.
"""

from dataclasses import replace

import urllib3

from chandlery.adapters.ports import LOOPBACK
from chandlery.adapters.supervisor import Program
from chandlery.adapters.tools import NGINX
from chandlery.controller.families.clickhouse.client import Client
from chandlery.controller.families.clickhouse.config import (
    HTTPS,
    MOST_CONNECTIONS,
    SERVER_HTTPS,
    SERVER_NATIVE,
)
from chandlery.controller.planes.local import door
from chandlery.controller.planes.local.layout import Layout
from chandlery.controller.planes.local.server import Unreachable


def ports(layout: Layout) -> list[int]:
    """Returns the tenants' ports: for the native protocol, and for HTTPS."""
    return [layout.member_port(1), layout.port(HTTPS)]


def program(layout: Layout) -> Program:
    stream = "".join(
        door.listener(port, f"{LOOPBACK}:{layout.port(target)}", MOST_CONNECTIONS)
        for port, target in zip(ports(layout), (SERVER_NATIVE, SERVER_HTTPS), strict=True)
    )
    return door.program(layout, NGINX, stream, 2 * MOST_CONNECTIONS)


def refuses_https(layout: Layout, admin: Client) -> bool:
    """Says whether nginx closes new HTTPS connections. The server itself must be answering."""
    try:
        replace(admin, port=layout.port(HTTPS)).execute("SELECT 1")
    except Unreachable as error:
        # urllib3 counts a refused connection among its timeouts: nginx is not running.
        if isinstance(error.__cause__, urllib3.exceptions.TimeoutError):
            raise
        return True
    return False


def close_connections(layout: Layout) -> None:
    """Ends every tenant's session. supervisord starts nginx again."""
    layout.plane.supervisor.signal(layout.program_name(door.PART), "TERM")
