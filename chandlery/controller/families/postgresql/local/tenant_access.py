"""Blocks tenants' connections to an engine, so that a final backup holds all their commits."""

from pathlib import Path

from chandlery.adapters.ports import LOOPBACK
from chandlery.controller.families.postgresql.blueprint import SUPERUSER
from chandlery.controller.families.postgresql.local import sql
from chandlery.controller.families.postgresql.local.layout import PostgresqlLayout

_RULES_FILE = "closed.hba"


def ensure_rules_file(layout: PostgresqlLayout) -> Path:
    """Returns the file that pg_hba.conf includes first. A missing one is logged at every reload."""
    path = layout.config_folder / _RULES_FILE
    return path if path.exists() else layout.write_config(_RULES_FILE, "")


def block(layout: PostgresqlLayout) -> bool:
    layout.write_config(
        _RULES_FILE,
        f"hostssl all {SUPERUSER} {LOOPBACK}/32 scram-sha-256\nhost all all all reject\n",
    )
    return sql.end_tenant_sessions(layout) == 0


def unblock(layout: PostgresqlLayout) -> None:
    if layout.update_config(_RULES_FILE, ""):
        sql.reload_config(layout)
