"""Builds the SQL for logins and grants. Keeper stores them, so all nodes share them at once."""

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
    *(f"Replicated{variant}MergeTree" for variant in _MERGE_TREE_VARIANTS),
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
        *(f"SELECT ON system.{table}" for table in _READABLE_SYSTEM_TABLES),
        "CREATE TEMPORARY TABLE ON *.*",
        *(f"TABLE ENGINE ON {engine}" for engine in engines),
    ]


def admin_grants(database: str) -> list[str]:
    """Returns only the grants that jobs need, since a tenant may be able to forge a backup."""
    privileges = (
        "SELECT, SHOW, BACKUP, CREATE DATABASE, DROP DATABASE, KILL QUERY, S3, CREATE USER,"
        " ALTER USER, DROP USER, SYSTEM DROP REPLICA, SYSTEM SYNC DATABASE REPLICA ON *.*"
    )
    passed_on = (f"GRANT {grant} WITH GRANT OPTION" for grant in list_privileges(database, None))
    return [f"GRANT {privileges}", "GRANT SET DEFINER ON *", *passed_on]


def build_statements(instance: InstanceSpec) -> Iterator[str]:
    limits = default_limits(instance.configuration) | instance.configuration.settings
    settings = ", ".join(f"{key} = {int(value)}" for key, value in sorted(limits.items()))
    for login in instance.logins:
        name, proof = quote(login.username), f"sha256_hash BY '{digest(login.password, 64)}'"
        yield f"CREATE USER IF NOT EXISTS {name} IDENTIFIED WITH {proof} HOST NONE"
        if instance.tenants_blocked:
            # A session that is open loses its rights too.
            yield f"REVOKE ALL ON *.* FROM {name}"
        else:
            database = instance.configuration.parameters["database"]
            granted = ", ".join(list_privileges(database, login.access))
            yield f"GRANT {granted} TO {name} WITH REPLACE OPTION"
        yield (
            f"ALTER USER {name} IDENTIFIED WITH {proof}"
            f" HOST {'NONE' if instance.tenants_blocked else 'ANY'}"
            f" SETTINGS PROFILE '{TENANT_PROFILE}', {settings}"
        )
    for username in instance.dropped_usernames:
        yield f"DROP USER IF EXISTS {quote(username)}"


def build_kill_query_statement(instance: InstanceSpec) -> str:
    """Returns the statement that each node runs to end blocked users' queries, if there are any."""
    blocked = [
        *instance.dropped_usernames,
        *(login.username for login in instance.logins if instance.tenants_blocked),
    ]
    listed = ", ".join(quote(name, "'") for name in blocked)
    return listed and f"KILL QUERY WHERE user IN ({listed}) SYNC"
