"""Who may do what. Logins are made by SQL and kept in Keeper, so every node has them at once."""

from collections.abc import Iterator

from chandlery.contract.kinds.user import UserAccess
from chandlery.contract.names import digest
from chandlery.controller.families.clickhouse.client import quote
from chandlery.controller.families.clickhouse.limits import default_limits
from chandlery.controller.planes.kubernetes.instance_spec import InstanceSpec

TENANT_PROFILE = "tenant"
_MERGE_TREE_VARIANTS = (
    *("", "Replacing", "Summing", "Aggregating"),
    *("Coalescing", "Collapsing", "VersionedCollapsing"),
)
# None of them reads a file, runs a program or opens a connection of the tenant's choosing.
_ALLOWED_TABLE_ENGINES = (
    *(f"Replicated{each}MergeTree" for each in _MERGE_TREE_VARIANTS),
    *("Distributed", "Merge", "Memory", "Null"),
)
# ClickHouse shows a login only the rows of its own tables in these.
_READABLE_SYSTEM_TABLES = ("parts", "mutations", "merges", "replicas")
_READ_PRIVILEGES = "SELECT, SHOW"
_WRITE_PRIVILEGES = f"{_READ_PRIVILEGES}, INSERT, ALTER UPDATE, ALTER DELETE"
_OWNER_PRIVILEGES = (
    f"{_READ_PRIVILEGES}, INSERT, ALTER TABLE, ALTER VIEW, CREATE TABLE, CREATE VIEW, DROP TABLE,"
    " DROP VIEW, TRUNCATE, OPTIMIZE, CHECK, SYSTEM SYNC REPLICA, SYSTEM FLUSH DISTRIBUTED,"
    " SYSTEM VIEWS"
)


def list_privileges(database: str, access: UserAccess | None) -> list[str]:
    on_tables = {
        UserAccess.READ_ONLY: _READ_PRIVILEGES,
        UserAccess.READ_WRITE: _WRITE_PRIVILEGES,
        None: _OWNER_PRIVILEGES,
    }[access]
    engines = _ALLOWED_TABLE_ENGINES if access is None else ("Memory",)
    return [
        f"{on_tables} ON {quote(database)}.*",
        *(f"SELECT ON system.{each}" for each in _READABLE_SYSTEM_TABLES),
        "CREATE TEMPORARY TABLE ON *.*",
        *(f"TABLE ENGINE ON {each}" for each in engines),
    ]


def admin_grants(database: str) -> list[str]:
    """No more than the jobs need: it restores backups, which a tenant may be able to forge."""
    own = (
        "SELECT, SHOW, BACKUP, CREATE DATABASE, DROP DATABASE, KILL QUERY, S3, CREATE USER,"
        " ALTER USER, DROP USER, SYSTEM DROP REPLICA, SYSTEM SYNC DATABASE REPLICA ON *.*"
    )
    passed_on = (f"GRANT {each} WITH GRANT OPTION" for each in list_privileges(database, None))
    return [f"GRANT {own}", "GRANT SET DEFINER ON *", *passed_on]


def build_statements(site: InstanceSpec) -> Iterator[str]:
    limits = default_limits(site.configuration) | site.configuration.settings
    settings = ", ".join(f"{key} = {int(value)}" for key, value in sorted(limits.items()))
    for each in site.logins:
        name, proof = quote(each.username), f"sha256_hash BY '{digest(each.password, 64)}'"
        yield f"CREATE USER IF NOT EXISTS {name} IDENTIFIED WITH {proof} HOST NONE"
        if site.tenants_blocked:
            # A session that is open loses its rights too.
            yield f"REVOKE ALL ON *.* FROM {name}"
        else:
            granted = ", ".join(
                list_privileges(site.configuration.parameters["database"], each.access)
            )
            yield f"GRANT {granted} TO {name} WITH REPLACE OPTION"
        yield (
            f"ALTER USER {name} IDENTIFIED WITH {proof}"
            f" HOST {'NONE' if site.tenants_blocked else 'ANY'}"
            f" SETTINGS PROFILE '{TENANT_PROFILE}', {settings}"
        )
    for username in site.dropped_usernames:
        yield f"DROP USER IF EXISTS {quote(username)}"


def build_kill_query_statement(site: InstanceSpec) -> str:
    """For each node to run. Empty if nobody has been shut out."""
    shut_out = [
        *site.dropped_usernames,
        *(each.username for each in site.logins if site.tenants_blocked),
    ]
    listed = ", ".join(quote(each, "'") for each in shut_out)
    return listed and f"KILL QUERY WHERE user IN ({listed}) SYNC"
