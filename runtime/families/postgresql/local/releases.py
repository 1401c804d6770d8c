"""Which PostgreSQL releases the local plane runs, and the programs that go with each."""

import re

from adapters.tools import Toolset

_NEWEST = {"16": "16.14", "17": "17.10", "18": "18.6"}


def release_for(version: str) -> str | None:
    match = re.fullmatch(r"([0-9]+)(\.[0-9]+)?", version)
    if match is None or match[1] not in _NEWEST:
        return None
    return version if match[2] else _NEWEST[match[1]]


def tools_for(release: str) -> Toolset:
    # Patroni gets a Python of its own: the engines' user may be unable to read ours.
    return Toolset(
        f"postgresql-{release}",
        (f"postgresql=={release}", "nginx==1.30.0", "python=3.12", "pip"),
        ("patroni[etcd3,psycopg3]==4.1.5",),
    )


DEFAULT_TOOLS = tools_for(_NEWEST["17"])
