"""Tenants' accounts. Each has rights in the one database, and none on the server."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

import pymysql
from pymysql.cursors import Cursor

from chandlery.contract.kinds.user import UserAccess
from chandlery.controller.families.mysql.grants import GRANTS
from chandlery.controller.families.mysql.restore import takeover
from chandlery.controller.planes.logins import ADMIN_LOGIN, EngineLogin


def build_init_sql(database: str, admin_password: str, settings: Mapping[str, str]) -> str:
    """Run at every start. The blueprint's patterns vouch for the names."""
    # MySQL would take utf8mb3 here, whatever the server's own is.
    text = f"CHARACTER SET {settings['character_set_server']}"
    text += f" COLLATE {settings['collation_server']}" if "collation_server" in settings else ""
    return (
        f"CREATE USER IF NOT EXISTS {ADMIN_LOGIN} IDENTIFIED BY '{admin_password}';\n"
        # Restored files have the source's password.
        f"ALTER USER {ADMIN_LOGIN} IDENTIFIED BY '{admin_password}';\n"
        f"GRANT ALL ON *.* TO {ADMIN_LOGIN} WITH GRANT OPTION;\n"
        "DROP USER IF EXISTS root@localhost;\n"
        f"CREATE DATABASE IF NOT EXISTS `{database}` {text};\n"
    )


def set_passwords(cursor: Cursor, login: EngineLogin) -> None:
    """Sets a MySQL account's password, and during a rotation the old one as its secondary."""
    name = login.username
    if login.old_password:
        cursor.execute("ALTER USER %s IDENTIFIED BY %s", [name, login.old_password])
        retaining = "ALTER USER %s IDENTIFIED BY %s RETAIN CURRENT PASSWORD"
        cursor.execute(retaining, [name, login.password])
    else:
        cursor.execute("ALTER USER %s IDENTIFIED BY %s", [name, login.password])
        cursor.execute("ALTER USER %s DISCARD OLD PASSWORD", [name])


def apply_logins(
    cursor: Cursor,
    database: str,
    logins: Sequence[EngineLogin],
    set_passwords: Callable[[Cursor, EngineLogin], None],
) -> None:
    cursor.execute("SET SESSION long_query_time = 31536000")  # No password in the slow log.
    cursor.execute("SELECT user FROM mysql.user WHERE host = '%%' AND user <> %s", [ADMIN_LOGIN])
    for gone in {name for (name,) in cursor.fetchall()} - {each.username for each in logins}:
        cursor.execute("DROP USER %s", [gone])
    cursor.execute("SELECT user FROM mysql.db WHERE insert_priv = 'Y'")
    writers, staying = {name for (name,) in cursor.fetchall()}, [ADMIN_LOGIN]
    scope = takeover.grant_scope(database)
    for each in logins:
        account = [each.username, each.password]
        cursor.execute("CREATE USER IF NOT EXISTS %s IDENTIFIED BY %s", account)
        lock = "UNLOCK" if each.enabled else "LOCK"
        set_passwords(cursor, each)
        cursor.execute(f"ALTER USER %s ACCOUNT {lock}", [each.username])
        # A session keeps the rights that it began with.
        demoted = each.access is UserAccess.READ_ONLY and each.username in writers
        if demoted:
            cursor.execute(f"REVOKE ALL ON {scope} FROM %s", [each.username])
        cursor.execute(f"GRANT {GRANTS[each.access]} ON {scope} TO %s", [each.username])
        staying += [each.username] if each.enabled and not demoted else []
    cursor.execute(
        "SELECT id FROM information_schema.processlist WHERE user NOT IN %s AND command <> 'Daemon'"
        " AND user NOT IN ('system user', 'event_scheduler', 'unauthenticated user')",
        [staying],
    )
    for (session,) in cursor.fetchall():
        with suppress(pymysql.OperationalError):  # It has ended by itself.
            cursor.execute("KILL %s", [session])
