"""The files from which `scripts/logins.sh` works."""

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


def database_name(site: InstanceSpec) -> str:
    return str(site.configuration.parameters["database"])


def read_database_name(live: LiveObjects) -> str:
    """Returns the database that the last logins job was told to make."""
    scripts = "".join(secret_values(each).get("accounts.sql", "") for each in live.all(SECRET))
    if found := re.search(r"CREATE DATABASE IF NOT EXISTS `(\w+)`", scripts):
        return found[1]
    raise DriverError("The engine's logins Secret is missing, and only it names its database.")


def grant_pattern(site: InstanceSpec) -> str:
    """In a grant, an underscore would stand for any character."""
    return database_name(site).replace("_", "\\_")


def list_privileges(login: InstanceLogin) -> list[str]:
    return GRANTS[login.access].split(", ")


def build_account_statements(site: InstanceSpec) -> list[str]:
    """For an operator that keeps no accounts."""
    scope, statements = f"`{grant_pattern(site)}`.*", []
    for each in site.logins:
        name, password = _sql_string(each.username), _sql_string(each.password)
        statements += [
            f"CREATE USER IF NOT EXISTS {name} IDENTIFIED BY {password}",
            f"ALTER USER {name} IDENTIFIED BY {_sql_string(each.old_password or each.password)}"
            f" WITH MAX_USER_CONNECTIONS {max_user_connections(site)}",
            f"ALTER USER {name} IDENTIFIED BY {password} RETAIN CURRENT PASSWORD"
            if each.old_password
            else f"ALTER USER {name} DISCARD OLD PASSWORD",
            f"GRANT {GRANTS[each.access]} ON {scope} TO {name}",
        ]
        if each.access is UserAccess.READ_ONLY:
            writing = GRANTS[UserAccess.READ_WRITE].removeprefix(f"{GRANTS[each.access]}, ")
            statements.append(f"REVOKE IF EXISTS {writing} ON {scope} FROM {name}")
    return statements


def build_login_files(
    site: InstanceSpec, first: Iterable[str], catching_up: str, on_each_member: Iterable[str]
) -> dict[str, str]:
    """`catching_up` makes a member's next read wait for all that the primary has done."""
    names = [each.username for each in site.logins]
    readers = [each.username for each in site.logins if each.access is UserAccess.READ_ONLY]
    writers = [each for each in names if each not in readers]
    closed = site.tenants_blocked and site.is_serving
    shut_out = [*site.dropped_usernames, *(names if closed else ())]
    statements: dict[str, Iterable[str]] = {
        "accounts": [
            f"CREATE DATABASE IF NOT EXISTS `{database_name(site)}`",
            "CREATE DATABASE IF NOT EXISTS _chandlery",
            f"CREATE TABLE IF NOT EXISTS {_WRITERS_TABLE} (name varbinary(32) PRIMARY KEY)",
            CREATE_POSTPONED_TABLE_SQL,
            f"INSERT IGNORE INTO {_WRITERS_TABLE} VALUES {_sql_rows(writers)}",
            *(f"DROP USER IF EXISTS {_sql_string(each)}" for each in site.dropped_usernames),
            *first,
        ],
        "granted": [
            f"SELECT count(*) = {len(names)} FROM mysql.db"
            f" WHERE db = {_sql_string(grant_pattern(site))}"
            f" AND user IN {_sql_list(names)}"
            f" AND (insert_priv = 'Y') = (user IN {_sql_list(writers)})"
        ],
        "locks": [
            f"ALTER USER {_sql_string(each)} ACCOUNT {'LOCK' if closed else 'UNLOCK'}"
            for each in names
        ],
        # A session keeps the rights that it began with, so those of a former writer end too.
        "sessions": [
            catching_up,
            "SELECT CONCAT('KILL ', id, ';') FROM information_schema.processlist"
            f" WHERE user IN {_sql_list(shut_out)} OR user IN {_sql_list(readers)}"
            f" AND HEX(user) IN (SELECT HEX(name) FROM {_WRITERS_TABLE})",
        ],
        "member": on_each_member,
        "writers": [f"DELETE FROM {_WRITERS_TABLE} WHERE name NOT IN {_sql_list(writers)}"],
    }
    passwords = {f"{each.username}.password": each.password for each in site.logins if not closed}
    return passwords | {
        f"{key}.sql": "".join(f"{each};\n" for each in listed) for key, listed in statements.items()
    }


def _sql_string(value: str) -> str:
    return f"'{escape_string(value)}'"


def _sql_list(values: Iterable[str]) -> str:
    return f"({', '.join(map(_sql_string, values)) or 'NULL'})"


def _sql_rows(values: Iterable[str]) -> str:
    return ", ".join(f"({_sql_string(each)})" for each in values)
