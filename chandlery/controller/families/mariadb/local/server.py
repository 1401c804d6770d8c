from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO

from pymysql.cursors import Cursor

from chandlery.adapters.tools import Toolset, system_program
from chandlery.controller.families.mariadb.blueprint import BLUEPRINT
from chandlery.controller.families.mariadb.scripts import script
from chandlery.controller.families.mysql.local.server import MySql, reserved_port
from chandlery.controller.planes.interface import DriverError, Engine
from chandlery.controller.planes.local.layout import Layout
from chandlery.controller.planes.local.server import installed, run
from chandlery.controller.planes.logins import ADMIN, Login

_INSTALL = "mariadb-install-db"
_PROGRAMS = {"mysqld": "mariadbd", "mysql": "mariadb"}


class MariaDb(MySql):
    blueprint = BLUEPRINT
    backup_format = "mariadb-backup-v1"
    max_members = (1, "Galera")
    system_programs = (*_PROGRAMS.values(), _INSTALL)
    debian_packages = "mariadb-server mariadb-backup zstd"
    # Not among `system_programs`: without these, services must still run.
    backup_programs = ("mariadb-backup", "mbstream", "zstd")
    unpack_script = script("unpack.sh")
    reserved_port_option = "extra_port"
    has_admin_interface = False
    jdbc_url_template = "jdbc:mariadb://{}?sslMode=verify-full"
    engine_options: Mapping[str, object] = {
        # Only InnoDB's tables are copied without blocking writes.
        "enforce_storage_engine": "InnoDB",
        "extra_max_connections": 20,
    }
    tls_verify_options: Mapping[str, object] = {"ssl-verify-server-cert": "ON"}
    # The newer name arrived only in 11.1.
    variable_names: Mapping[str, str] = {"transaction_isolation": "tx_isolation"}

    def toolsets(self, engine: Engine) -> Sequence[Toolset]:
        return ()

    def program_path(self, name: str) -> Path:
        if name in self.backup_programs and not system_program(name):
            raise DriverError(
                f"MariaDB's backups and restores need {name}, which the data plane lacks."
                " A provider must install it (on Debian: apt install mariadb-backup zstd)."
            )
        return installed(_PROGRAMS.get(name, name))

    def copy_files(self, layout: Layout, archive: IO[bytes]) -> None:
        login = self.write_client_options(layout, ADMIN, ADMIN, reserved_port(layout))
        self.run_script(layout, script("pack.sh"), layout.data_folder(), login, stdout=archive)

    def set_passwords(self, cursor: Cursor, login: Login) -> None:
        accepted = [each for each in (login.password, login.old_password) if each]
        methods = " OR ".join("mysql_native_password USING PASSWORD(%s)" for _ in accepted)
        cursor.execute(f"ALTER USER %s IDENTIFIED VIA {methods}", [login.username, *accepted])

    def initialise(self, layout: Layout) -> None:
        # Its root logs in only through a socket, and the server has none.
        only_root = ["--auth-root-authentication-method=socket", "--auth-root-socket-user=root"]
        options = [
            "--no-defaults",
            f"--datadir={layout.data_folder()}",
            "--skip-test-db",
            *only_root,
        ]
        environment = layout.environment | {"TMPDIR": str(layout.member_folder(1))}
        run(layout, [installed(_INSTALL), *options, "--skip-name-resolve"], env=environment)
