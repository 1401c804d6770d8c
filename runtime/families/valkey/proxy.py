"""The nginx that holds tenants to `maxclients` on the local plane.

Valkey reserves no connection for its administrator. So the server's own limit is higher than any
tenant's, and the controller, backups, replicas and Sentinels connect to it directly.
"""

from adapters.ports import LOOPBACK
from adapters.supervisor import Program
from adapters.tools import NGINX
from runtime.families.shared import door
from runtime.families.shared.layout import Layout
from runtime.families.valkey import config
from runtime.families.valkey.blueprint import CACHE, REPLICAS


def ports(layout: Layout) -> dict[str, int]:
    """Returns the port of each endpoint."""
    if len(layout.ordinals) == 1:
        return {CACHE: layout.member_port(1)}
    return {each: layout.port(each) for each in (CACHE, REPLICAS)}


def program(layout: Layout) -> Program:
    limit = config.maxclients(layout.engine)
    if len(layout.ordinals) > 1:
        limits = limit, limit * (len(layout.ordinals) - 1)
        return door.prepare(layout, NGINX, CACHE, REPLICAS, config.MOST_CLIENTS, limits)
    server = f"{LOOPBACK}:{config.server_port(layout, 1)}"
    stream = door.listener(ports(layout)[CACHE], server, limit)
    return door.program(layout, NGINX, stream, config.MOST_CLIENTS)
