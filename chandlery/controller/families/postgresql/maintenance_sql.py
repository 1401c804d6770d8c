"""The SQL that both planes run as a superuser in each of a service's databases."""

from collections.abc import Sequence

from chandlery.contract.kinds.service_status import UnloggedTables
from chandlery.contract.kinds.user import UserAccess
from chandlery.contract.meta import Json
from chandlery.contract.text import sanitize_text
from chandlery.controller.families.shared.scripts import read_script

# No tenant's login can have a hyphen in its name.
GROUPS = READERS_GROUP, WRITERS_GROUP = "chandlery-read", "chandlery-write"
GROUPS_BY_ACCESS = {
    UserAccess.READ_ONLY: [READERS_GROUP],
    UserAccess.READ_WRITE: [READERS_GROUP, WRITERS_GROUP],
}

# An owner can set these for their database, and must not steer or stop a superuser by them.
SAFE_SESSION_SETTINGS = (
    "search_path=pg_catalog,pg_temp",
    "role=none",
    "default_transaction_read_only=off",
    "default_transaction_isolation=read\\ committed",
    "idle_session_timeout=0",
    "local_preload_libraries=",
    "standard_conforming_strings=on",
    "client_encoding=UTF8",
)


CREATE_GROUPS = read_script(__package__, "groups.sql")
REPAIR_SCRIPTS = (
    read_script(__package__, "privileges.sql"),
    read_script(__package__, "extensions.sql"),
)
AFTER_RENAME = read_script(__package__, "after_rename.sql")
# The databases that a tenant's login may connect to. A limit of -2 marks one that is half dropped.
LIST_DATABASES = """
SELECT datname FROM pg_database WHERE datallowconn AND datconnlimit <> -2
  AND (datname NOT IN ('postgres', 'template1') OR has_database_privilege('public', oid, 'CONNECT'))
ORDER BY oid
"""
LIST_UNLOGGED_TABLES = f"""
SELECT json_build_object('database', current_database(), 'count', count(*),
    'names', coalesce((array_agg(name ORDER BY name))[:{UnloggedTables.MAX_NAMES}], '{{}}'))
FROM (SELECT oid::regclass::text AS name FROM pg_class
    WHERE relpersistence = 'u' AND relkind = 'r') AS unlogged
"""  # noqa: S608


def merge_unlogged_tables(reports: Sequence[Json], own_database: str) -> UnloggedTables:
    """Merges the results of `LIST_UNLOGGED_TABLES`. Other databases' tables get a prefix."""
    names = [
        sanitize_text(
            name if report["database"] == own_database else f"{report['database']}.{name}"
        )
        for report in reports
        for name in report["names"]
    ]
    count = sum(report["count"] for report in reports)
    return UnloggedTables(names=names[: UnloggedTables.MAX_NAMES], count=count)
