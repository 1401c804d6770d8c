"""Writes the first rules of pg_hba.conf: they admit other machines' clients, or block all tenants
so that a final backup holds all their commits."""

from pathlib import Path

from chandlery.adapters.ports import LOOPBACK
from chandlery.controller.families.postgresql.blueprint import REPLICATOR, SUPERUSER
from chandlery.controller.families.postgresql.local import sql
from chandlery.controller.families.postgresql.local.layout import PostgresqlLayout
from chandlery.controller.families.postgresql.local.reload import signal_reload
from chandlery.controller.planes.local.layout import EngineLayout
from chandlery.controller.planes.local.public_proxy import REMOTE_CLIENT_ADDRESS

_RULES_FILE = "closed.hba"
_REJECT_ALL = "host all all all reject\n"
# `all` does not include physical replication, which no rule allows from this address.
_REMOTE_RULES = f"""\
host all {SUPERUSER},{REPLICATOR} {REMOTE_CLIENT_ADDRESS}/32 reject
hostssl all all {REMOTE_CLIENT_ADDRESS}/32 scram-sha-256
"""


def ensure_rules_file(layout: PostgresqlLayout) -> Path:
    """Returns the file that pg_hba.conf includes first. A missing one is logged at every reload."""
    path = layout.config_folder / _RULES_FILE
    return path if path.exists() else layout.write_config(_RULES_FILE, "")


def block(layout: PostgresqlLayout) -> bool:
    layout.write_config(
        _RULES_FILE,
        f"hostssl all {SUPERUSER} {LOOPBACK}/32 scram-sha-256\n{_REJECT_ALL}",
    )
    return sql.end_tenant_sessions(layout) == 0


def unblock(layout: PostgresqlLayout) -> None:
    if _REJECT_ALL in layout.read_config(_RULES_FILE):
        layout.write_config(_RULES_FILE, _REMOTE_RULES)
        signal_reload(layout)


def admit_remote_clients(layout: EngineLayout) -> None:
    if _REJECT_ALL not in layout.read_config(_RULES_FILE):
        layout.write_config(_RULES_FILE, _REMOTE_RULES)
        signal_reload(layout)
