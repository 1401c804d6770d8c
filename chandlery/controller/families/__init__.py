"""One folder an engine family. This file is the only place that lists them."""

from functools import partial

from chandlery.adapters.home import Home
from chandlery.adapters.tools import ETCD, NGINX, VALKEY, Toolset
from chandlery.controller.families import clickhouse, mariadb, mysql, postgresql, valkey
from chandlery.controller.planes.local.driver import ServerDriver
from chandlery.controller.planes.local.plane import LocalPlane

_OF_SERVERS = (valkey, mysql, mariadb, clickhouse)

# Fetched while the stack starts, so that the first service does not wait for a download.
PREFETCHED: tuple[Toolset, ...] = (postgresql.DEFAULT_TOOLS,)
SERVERS = {each.SERVER.blueprint.family: each.SERVER for each in _OF_SERVERS}
BLUEPRINTS = {
    each.blueprint.family: each.blueprint for each in (postgresql.LocalDriver, *SERVERS.values())
}


def toolset_named(name: str) -> Toolset | None:
    """Any that an engine of the local plane may run on."""
    family, _, release = name.partition("-")
    if family == postgresql.LocalDriver.blueprint.family:
        return postgresql.tools_for(release)
    others = (ETCD, NGINX, VALKEY, mysql.TOOLS, clickhouse.TOOLS)
    return next((each for each in others if each.name == name), None)


def prepare_engines(home: Home) -> None:
    """Updates what supervisord would otherwise start as an earlier release left it."""
    postgresql.renew_member_scripts(home)


def local_plane(name: str, home: Home) -> LocalPlane:
    others = (partial(ServerDriver, each) for each in SERVERS.values())
    return LocalPlane(name, home, [postgresql.LocalDriver, *others])
