"""Shuts tenants out of an engine, so that a final backup holds their every commit."""

from pathlib import Path

from chandlery.adapters.ports import LOOPBACK
from chandlery.controller.families.postgresql.blueprint import SUPERUSER
from chandlery.controller.families.postgresql.local import sql
from chandlery.controller.families.postgresql.local.layout import Layout

_FILE = "closed.hba"


def rules_file(layout: Layout) -> Path:
    """Included at the top of pg_hba.conf. PostgreSQL would log its absence at every reload."""
    path = layout.config_folder / _FILE
    return path if path.exists() else layout.write_config(_FILE, "")


def close(layout: Layout) -> bool:
    layout.write_config(
        _FILE, f"hostssl all {SUPERUSER} {LOOPBACK}/32 scram-sha-256\nhost all all all reject\n"
    )
    return sql.end_tenant_sessions(layout) == 0


def reopen(layout: Layout) -> None:
    if layout.update_config(_FILE, ""):
        sql.reload(layout)
