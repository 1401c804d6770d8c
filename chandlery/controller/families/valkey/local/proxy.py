"""The nginx that holds tenants to `maxclients` on the local plane.

Valkey reserves no connection for its administrator. So the server's own limit is higher than any
tenant's, and the controller, backups, replicas and Sentinels connect to it directly.
"""

from chandlery.adapters.ports import LOOPBACK
from chandlery.adapters.supervisor import Program
from chandlery.adapters.tools import NGINX
from chandlery.controller.families.valkey import config
from chandlery.controller.families.valkey.blueprint import CACHE, REPLICAS
from chandlery.controller.families.valkey.local import member_config
from chandlery.controller.planes.local import nginx_proxy
from chandlery.controller.planes.local.layout import EngineLayout


def endpoint_ports(layout: EngineLayout) -> dict[str, int]:
    """Returns the port of each endpoint."""
    if len(layout.ordinals) == 1:
        return {CACHE: layout.member_port(1)}
    return {name: layout.port(name) for name in (CACHE, REPLICAS)}


def build_program(layout: EngineLayout) -> Program:
    limit = config.maxclients(layout.engine)
    if len(layout.ordinals) > 1:
        limits = limit, limit * (len(layout.ordinals) - 1)
        return nginx_proxy.prepare_program(
            layout, NGINX, CACHE, REPLICAS, config.MAX_CLIENTS, limits
        )
    server = f"{LOOPBACK}:{member_config.server_port(layout, 1)}"
    stream = nginx_proxy.format_listener(endpoint_ports(layout)[CACHE], server, limit)
    return nginx_proxy.build_program(layout, NGINX, stream, config.MAX_CLIENTS)
