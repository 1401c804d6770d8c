"""Builds the SQL and password files that the logins Job (`scripts/logins.sh`) reads."""

import re
from collections.abc import Iterable

from pymysql.converters import escape_string

from chandlery.adapters.kube.builtin import SECRET, secret_values
from chandlery.contract.kinds.user import UserAccess
from chandlery.controller.families.mysql.grants import GRANTS
from chandlery.controller.families.mysql.kubernetes.settings import max_user_connections
from chandlery.controller.families.mysql.restore.events import CREATE_POSTPONED_TABLE_SQL
from chandlery.controller.planes.interface import DriverError
from chandlery.controller.planes.kubernetes.instance_spec import InstanceLogin, InstanceSpec
from chandlery.controller.planes.kubernetes.live_objects import LiveObjects

# Who could write when sessions were last ended. No tenant's database begins with an underscore.
_WRITERS_TABLE = "_chandlery.writers"


def database_name(instance: InstanceSpec) -> str:
    return str(instance.configuration.parameters["database"])


def read_database_name(live: LiveObjects) -> str:
    """Returns the name of the database that the last logins Job was to create."""
    scripts = "".join(secret_values(secret).get("accounts.sql", "") for secret in live.all(SECRET))
    if match := re.search(r"CREATE DATABASE IF NOT EXISTS `(\w+)`", scripts):
        return match[1]
    raise DriverError("The engine's logins Secret is missing, and only it names its database.")


def grant_pattern(instance: InstanceSpec) -> str:
    """Escapes the database's name for a grant, where an underscore is a wildcard."""
    return database_name(instance).replace("_", "\\_")


def list_privileges(login: InstanceLogin) -> list[str]:
    return GRANTS[login.access].split(", ")


def build_account_statements(instance: InstanceSpec) -> list[str]:
    """Returns the SQL that creates and updates accounts, for an operator that manages none."""
    scope, statements = f"`{grant_pattern(instance)}`.*", []
    for login in instance.logins:
        name, password = _sql_string(login.username), _sql_string(login.password)
        statements += [
            f"CREATE USER IF NOT EXISTS {name} IDENTIFIED BY {password}",
            f"ALTER USER {name} IDENTIFIED BY {_sql_string(login.old_password or login.password)}"
            f" WITH MAX_USER_CONNECTIONS {max_user_connections(instance)}",
            f"ALTER USER {name} IDENTIFIED BY {password} RETAIN CURRENT PASSWORD"
            if login.old_password
            else f"ALTER USER {name} DISCARD OLD PASSWORD",
            f"GRANT {GRANTS[login.access]} ON {scope} TO {name}",
        ]
        if login.access is UserAccess.READ_ONLY:
            writing = GRANTS[UserAccess.READ_WRITE].removeprefix(f"{GRANTS[login.access]}, ")
            statements.append(f"REVOKE IF EXISTS {writing} ON {scope} FROM {name}")
    return statements


def build_login_files(
    instance: InstanceSpec,
    account_statements: Iterable[str],
    sync_statement: str,
    per_member_statements: Iterable[str],
) -> dict[str, str]:
    """Builds the logins Job's files, by name.

    `sync_statement` makes a member's next read wait until it has caught up with the primary.
    """
    names = [login.username for login in instance.logins]
    readers = [login.username for login in instance.logins if login.access is UserAccess.READ_ONLY]
    writers = [name for name in names if name not in readers]
    blocked = instance.tenants_blocked and instance.is_serving
    locked_out = [*instance.dropped_usernames, *(names if blocked else ())]
    statements: dict[str, Iterable[str]] = {
        "accounts": [
            f"CREATE DATABASE IF NOT EXISTS `{database_name(instance)}`",
            "CREATE DATABASE IF NOT EXISTS _chandlery",
            f"CREATE TABLE IF NOT EXISTS {_WRITERS_TABLE} (name varbinary(32) PRIMARY KEY)",
            CREATE_POSTPONED_TABLE_SQL,
            f"INSERT IGNORE INTO {_WRITERS_TABLE} VALUES {_sql_rows(writers)}",
            *(f"DROP USER IF EXISTS {_sql_string(name)}" for name in instance.dropped_usernames),
            *account_statements,
        ],
        "granted": [
            f"SELECT count(*) = {len(names)} FROM mysql.db"
            f" WHERE db = {_sql_string(grant_pattern(instance))}"
            f" AND user IN {_sql_list(names)}"
            f" AND (insert_priv = 'Y') = (user IN {_sql_list(writers)})"
        ],
        "locks": [
            f"ALTER USER {_sql_string(name)} ACCOUNT {'LOCK' if blocked else 'UNLOCK'}"
            for name in names
        ],
        # A session keeps the rights that it began with, so those of a former writer end too.
        "sessions": [
            sync_statement,
            "SELECT CONCAT('KILL ', id, ';') FROM information_schema.processlist"
            f" WHERE user IN {_sql_list(locked_out)} OR user IN {_sql_list(readers)}"
            f" AND HEX(user) IN (SELECT HEX(name) FROM {_WRITERS_TABLE})",
        ],
        "member": per_member_statements,
        "writers": [f"DELETE FROM {_WRITERS_TABLE} WHERE name NOT IN {_sql_list(writers)}"],
    }
    passwords = {
        f"{login.username}.password": login.password for login in instance.logins if not blocked
    }
    return passwords | {
        f"{key}.sql": "".join(f"{sql};\n" for sql in group) for key, group in statements.items()
    }


def _sql_string(value: str) -> str:
    return f"'{escape_string(value)}'"


def _sql_list(values: Iterable[str]) -> str:
    return f"({', '.join(map(_sql_string, values)) or 'NULL'})"


def _sql_rows(values: Iterable[str]) -> str:
    return ", ".join(f"({_sql_string(value)})" for value in values)
