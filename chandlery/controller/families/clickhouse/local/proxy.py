"""The nginx that limits tenants' connections.

ClickHouse serves all its ports from one pool of threads and reserves none. So the pool is larger
than tenants can fill, and our own work connects to the server directly.
"""

from dataclasses import replace

import urllib3

from chandlery.adapters.ports import LOOPBACK
from chandlery.adapters.supervisor import Program
from chandlery.adapters.tools import NGINX
from chandlery.controller.families.clickhouse.client import ClickHouseClient
from chandlery.controller.families.clickhouse.local.config import (
    HTTPS_PORT_NAME,
    MAX_CONNECTIONS,
    SERVER_HTTPS_PORT_NAME,
    SERVER_NATIVE_PORT_NAME,
)
from chandlery.controller.planes.interface import ServerUnreachableError
from chandlery.controller.planes.local import nginx_proxy
from chandlery.controller.planes.local.layout import EngineLayout


def tenant_ports(layout: EngineLayout) -> list[int]:
    """Returns the tenants' ports: for the native protocol, and for HTTPS."""
    return [layout.member_port(1), layout.port(HTTPS_PORT_NAME)]


def build_program(layout: EngineLayout) -> Program:
    stream = "".join(
        nginx_proxy.format_listener(port, f"{LOOPBACK}:{layout.port(target)}", MAX_CONNECTIONS)
        for port, target in zip(
            tenant_ports(layout), (SERVER_NATIVE_PORT_NAME, SERVER_HTTPS_PORT_NAME), strict=True
        )
    )
    return nginx_proxy.build_program(layout, NGINX, stream, 2 * MAX_CONNECTIONS)


def refuses_https(layout: EngineLayout, admin: ClickHouseClient) -> bool:
    """Says whether nginx closes new HTTPS connections. The server itself must be answering."""
    try:
        replace(admin, port=layout.port(HTTPS_PORT_NAME)).execute("SELECT 1")
    except ServerUnreachableError as error:
        # urllib3 counts a refused connection among its timeouts: nginx is not running.
        if isinstance(error.__cause__, urllib3.exceptions.TimeoutError):
            raise
        return True
    return False


def close_connections(layout: EngineLayout) -> None:
    """Ends every tenant's session. supervisord starts nginx again."""
    layout.plane.supervisor.signal(layout.program_name(nginx_proxy.PROGRAM_PART), "TERM")
