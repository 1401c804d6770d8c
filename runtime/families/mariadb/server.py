from collections.abc import Mapping, Sequence
from pathlib import Path

from pymysql.cursors import Cursor

from adapters.tools import Toolset
from runtime.families.mariadb.blueprint import BLUEPRINT
from runtime.families.mysql.server import MySql
from runtime.families.shared.layout import Layout
from runtime.families.shared.logins import Login
from runtime.families.shared.server import installed, run
from runtime.planes.interface import Engine

_INSTALL = "mariadb-install-db"
_PROGRAMS = {"mysqld": "mariadbd", "mysql": "mariadb", "mysqldump": "mariadb-dump"}


class MariaDb(MySql):
    blueprint = BLUEPRINT
    backup_format = "mariadb-logical-v1"
    ceiling = (1, "Galera")
    system_programs = (*_PROGRAMS.values(), _INSTALL)
    packages = "mariadb-server"
    jdbc = "jdbc:mariadb://{}?sslMode=verify-full"
    # A dump is of one moment only for tables that have transactions.
    own_options: Mapping[str, object] = {"enforce_storage_engine": "InnoDB"}
    verifying: Mapping[str, object] = {"ssl-verify-server-cert": "ON"}
    dump_options = ()
    # The newer name arrived only in 11.1.
    variable_for: Mapping[str, str] = {"transaction_isolation": "tx_isolation"}

    def toolsets(self, engine: Engine) -> Sequence[Toolset]:
        return ()

    def program(self, name: str) -> Path:
        return installed(_PROGRAMS[name])

    def set_passwords(self, cursor: Cursor, login: Login) -> None:
        accepted = [each for each in (login.password, login.old_password) if each]
        methods = " OR ".join("mysql_native_password USING PASSWORD(%s)" for _ in accepted)
        cursor.execute(f"ALTER USER %s IDENTIFIED VIA {methods}", [login.username, *accepted])

    def initialise(self, layout: Layout) -> None:
        # Its root logs in only through a socket, and the server has none.
        only_root = ["--auth-root-authentication-method=socket", "--auth-root-socket-user=root"]
        options = ["--no-defaults", f"--datadir={layout.data()}", "--skip-test-db", *only_root]
        environment = layout.environment | {"TMPDIR": str(layout.member_folder(1))}
        run(layout, [installed(_INSTALL), *options, "--skip-name-resolve"], env=environment)
