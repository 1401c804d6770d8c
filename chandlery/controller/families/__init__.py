"""One folder an engine family. This file is the only place that lists them."""

from functools import partial

from chandlery.adapters.home import Home
from chandlery.adapters.tools import ETCD, NGINX, VALKEY, Toolset
from chandlery.controller.families import clickhouse, mariadb, mysql, postgresql, valkey
from chandlery.controller.planes.local.driver import ServerDriver
from chandlery.controller.planes.local.plane import LocalPlane

_SERVER_FAMILIES = (valkey, mysql, mariadb, clickhouse)

# Fetched while the stack starts, so that the first service does not wait for a download.
PREFETCHED_TOOLSETS: tuple[Toolset, ...] = (postgresql.DEFAULT_TOOLS,)
SERVERS = {each.SERVER.blueprint.family: each.SERVER for each in _SERVER_FAMILIES}
BLUEPRINTS = {
    each.blueprint.family: each.blueprint
    for each in (postgresql.PostgresqlLocalDriver, *SERVERS.values())
}


def find_toolset(name: str) -> Toolset | None:
    """Any that an engine of the local plane may run on."""
    family, _, release = name.partition("-")
    if family == postgresql.PostgresqlLocalDriver.blueprint.family:
        return postgresql.tools_for(release)
    others = (ETCD, NGINX, VALKEY, mysql.TOOLS, clickhouse.TOOLS)
    return next((each for each in others if each.name == name), None)


def update_engine_scripts(home: Home) -> None:
    """Updates what supervisord would otherwise start as an earlier release left it."""
    postgresql.update_member_scripts(home)


def build_local_plane(name: str, home: Home) -> LocalPlane:
    others = (partial(ServerDriver, each) for each in SERVERS.values())
    return LocalPlane(name, home, [postgresql.PostgresqlLocalDriver, *others])
