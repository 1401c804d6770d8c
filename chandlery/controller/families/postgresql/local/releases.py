"""Lists the PostgreSQL releases that the local plane runs, and the toolset of each."""

from chandlery.adapters.tools import Toolset

_LATEST_RELEASES = {"16": "16.14", "17": "17.10", "18": "18.6"}
VERSION_SERIES = tuple(_LATEST_RELEASES)


def resolve_release(version: str) -> str:
    return _LATEST_RELEASES.get(version, version)


def tools_for(release: str) -> Toolset:
    # Patroni gets a Python of its own: the engines' user may be unable to read ours.
    return Toolset(
        f"postgresql-{release}",
        (f"postgresql=={release}", "pgvector<0.9", "nginx==1.30.0", "python=3.12", "pip"),
        ("patroni[etcd3,psycopg3]==4.1.5",),
        # It only adds types and indexes, so a database's owner may enable it.
        (("share/extension/vector.control", "trusted = true"),),
    )


DEFAULT_TOOLS = tools_for(_LATEST_RELEASES["17"])
