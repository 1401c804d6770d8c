"""Manages tenants' accounts. Each has privileges in the one database, and none on the server."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

import pymysql
from pymysql.cursors import Cursor

from chandlery.contract.kinds.user import UserAccess
from chandlery.controller.families.mysql.grants import ADDING_PRIVILEGES, BLOCKED_GRANTS, GRANTS
from chandlery.controller.families.mysql.restore import takeover
from chandlery.controller.planes.logins import ADMIN_LOGIN, EngineLogin


def build_init_sql(database: str, admin_password: str, settings: Mapping[str, str]) -> str:
    """Builds the SQL that runs at every start. The blueprint's patterns make the names safe."""
    # MySQL would take utf8mb3 here, whatever the server's own is.
    charset = f"CHARACTER SET {settings['character_set_server']}"
    charset += f" COLLATE {settings['collation_server']}" if "collation_server" in settings else ""
    return (
        f"CREATE USER IF NOT EXISTS {ADMIN_LOGIN} IDENTIFIED BY '{admin_password}';\n"
        # Restored files have the source's password.
        f"ALTER USER {ADMIN_LOGIN} IDENTIFIED BY '{admin_password}';\n"
        f"GRANT ALL ON *.* TO {ADMIN_LOGIN} WITH GRANT OPTION;\n"
        "DROP USER IF EXISTS root@localhost;\n"
        f"CREATE DATABASE IF NOT EXISTS `{database}` {charset};\n"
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
    for username in {name for (name,) in cursor.fetchall()} - {login.username for login in logins}:
        cursor.execute("DROP USER %s", [username])
    cursor.execute("SELECT user FROM mysql.db WHERE delete_priv = 'Y'")
    writers, connected = {name for (name,) in cursor.fetchall()}, [ADMIN_LOGIN]
    cursor.execute("SELECT user FROM mysql.db WHERE insert_priv = 'Y'")
    adders = {name for (name,) in cursor.fetchall()}
    scope = takeover.grant_scope(database)
    for login in logins:
        account = [login.username, login.password]
        cursor.execute("CREATE USER IF NOT EXISTS %s IDENTIFIED BY %s", account)
        lock = "UNLOCK" if login.enabled else "LOCK"
        set_passwords(cursor, login)
        cursor.execute(f"ALTER USER %s ACCOUNT {lock}", [login.username])
        # A session keeps the rights that it began with.
        demoted = login.access is UserAccess.READ_ONLY and login.username in writers
        if demoted:
            cursor.execute(f"REVOKE ALL ON {scope} FROM %s", [login.username])
        grants = (BLOCKED_GRANTS if login.storage_access else GRANTS)[login.access]
        cursor.execute(f"GRANT {grants} ON {scope} TO %s", [login.username])
        if login.storage_access and login.username in adders and not demoted:
            cursor.execute(f"REVOKE {ADDING_PRIVILEGES} ON {scope} FROM %s", [login.username])
        connected += [login.username] if login.enabled and not demoted else []
    cursor.execute(
        "SELECT id FROM information_schema.processlist WHERE user NOT IN %s AND command <> 'Daemon'"
        " AND user NOT IN ('system user', 'event_scheduler', 'unauthenticated user')",
        [connected],
    )
    for (session,) in cursor.fetchall():
        with suppress(pymysql.OperationalError):  # The session has already ended.
            cursor.execute("KILL %s", [session])
