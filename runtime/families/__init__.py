"""One folder an engine family. This file is the only place that lists them."""

from adapters.home import Home
from adapters.tools import Toolset
from runtime.families import postgresql
from runtime.planes.local import LocalPlane

# Fetched while the stack starts, so that the first service does not wait for a download.
PREFETCHED: tuple[Toolset, ...] = (postgresql.DEFAULT_TOOLS,)
BLUEPRINTS = {each.family: each for each in (postgresql.LocalDriver.blueprint,)}
# How `catalog qualify` writes a row and reads it back.
MARKERS = {postgresql.LocalDriver.blueprint.family: postgresql.marker}


def local_plane(name: str, home: Home) -> LocalPlane:
    return LocalPlane(name, home, [postgresql.LocalDriver])
