"""Who may do what. Logins are made by SQL and kept in Keeper, so every node has them at once."""

from collections.abc import Iterator

from chandlery.contract.kinds.user import Access
from chandlery.contract.names import digest
from chandlery.controller.families.clickhouse.client import quoted
from chandlery.controller.families.clickhouse.config import default_limits
from chandlery.controller.planes.kubernetes.site import Site

PROFILE = "tenant"
_MERGE_TREES = (
    *("", "Replacing", "Summing", "Aggregating"),
    *("Coalescing", "Collapsing", "VersionedCollapsing"),
)
# None of them reads a file, runs a program or opens a connection of the tenant's choosing.
_ENGINES = (
    *(f"Replicated{each}MergeTree" for each in _MERGE_TREES),
    *("Distributed", "Merge", "Memory", "Null"),
)
# ClickHouse shows a login only the rows of its own tables in these.
_ABOUT_TABLES = ("parts", "mutations", "merges", "replicas")
_READING = "SELECT, SHOW"
_WRITING = f"{_READING}, INSERT, ALTER UPDATE, ALTER DELETE"
_OWNING = (
    f"{_READING}, INSERT, ALTER TABLE, ALTER VIEW, CREATE TABLE, CREATE VIEW, DROP TABLE,"
    " DROP VIEW, TRUNCATE, OPTIMIZE, CHECK, SYSTEM SYNC REPLICA, SYSTEM FLUSH DISTRIBUTED,"
    " SYSTEM VIEWS"
)


def rights(database: str, access: Access | None) -> list[str]:
    on_tables = {Access.READ_ONLY: _READING, Access.READ_WRITE: _WRITING, None: _OWNING}[access]
    engines = _ENGINES if access is None else ("Memory",)
    return [
        f"{on_tables} ON {quoted(database)}.*",
        *(f"SELECT ON system.{each}" for each in _ABOUT_TABLES),
        "CREATE TEMPORARY TABLE ON *.*",
        *(f"TABLE ENGINE ON {each}" for each in engines),
    ]


def admin_grants(database: str) -> list[str]:
    """No more than the jobs need: it restores backups, which a tenant may be able to forge."""
    own = (
        "SELECT, SHOW, BACKUP, CREATE DATABASE, DROP DATABASE, KILL QUERY, S3, CREATE USER,"
        " ALTER USER, DROP USER, SYSTEM DROP REPLICA, SYSTEM SYNC DATABASE REPLICA ON *.*"
    )
    passed_on = (f"GRANT {each} WITH GRANT OPTION" for each in rights(database, None))
    return [f"GRANT {own}", "GRANT SET DEFINER ON *", *passed_on]


def statements(site: Site) -> Iterator[str]:
    limits = default_limits(site.configuration) | site.configuration.settings
    settings = ", ".join(f"{key} = {int(value)}" for key, value in sorted(limits.items()))
    for each in site.logins:
        name, proof = quoted(each.username), f"sha256_hash BY '{digest(each.password, 64)}'"
        yield f"CREATE USER IF NOT EXISTS {name} IDENTIFIED WITH {proof} HOST NONE"
        if site.tenants_blocked:
            # A session that is open loses its rights too.
            yield f"REVOKE ALL ON *.* FROM {name}"
        else:
            granted = ", ".join(rights(site.configuration.parameters["database"], each.access))
            yield f"GRANT {granted} TO {name} WITH REPLACE OPTION"
        yield (
            f"ALTER USER {name} IDENTIFIED WITH {proof} HOST {'NONE' if site.tenants_blocked else 'ANY'}"
            f" SETTINGS PROFILE '{PROFILE}', {settings}"
        )
    for username in site.dropped_usernames:
        yield f"DROP USER IF EXISTS {quoted(username)}"


def ending_queries(site: Site) -> str:
    """For each node to run. Empty if nobody has been shut out."""
    shut_out = [
        *site.dropped_usernames,
        *(each.username for each in site.logins if site.tenants_blocked),
    ]
    listed = ", ".join(quoted(each, "'") for each in shut_out)
    return listed and f"KILL QUERY WHERE user IN ({listed}) SYNC"
