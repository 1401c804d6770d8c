"""Runs MariaDB on the local data plane, by overriding what differs from MySQL."""

from collections.abc import Mapping
from pathlib import Path
from typing import IO

from pymysql.cursors import Cursor

from chandlery.adapters.tools import find_system_program
from chandlery.controller.families.mariadb.blueprint import (
    BACKUP_FORMAT,
    BLUEPRINT,
    JDBC_URL_TEMPLATE,
)
from chandlery.controller.families.mariadb.scripts import read_script
from chandlery.controller.families.mysql.local.dump import build_dump_format
from chandlery.controller.families.mysql.local.server import MySqlServer, reserved_port
from chandlery.controller.planes.interface import DriverError, MemberLimit
from chandlery.controller.planes.local.layout import EngineLayout
from chandlery.controller.planes.local.server import require_program, run_as_engine_user
from chandlery.controller.planes.logins import ADMIN_LOGIN, EngineLogin

_INSTALL_PROGRAM = "mariadb-install-db"
_PROGRAM_NAMES = {"mysqld": "mariadbd", "mysql": "mariadb"}


class MariaDbServer(MySqlServer):
    blueprint = BLUEPRINT
    toolsets = ()
    backup_format = BACKUP_FORMAT
    dump_format = build_dump_format("mariadb")
    dump_command = ("mariadb-dump",)
    max_members = MemberLimit(1, "Galera")
    system_programs = (*_PROGRAM_NAMES.values(), _INSTALL_PROGRAM)
    debian_packages = "mariadb-server mariadb-backup zstd"
    # Not among `system_programs`: without these, services must still run.
    backup_programs = ("mariadb-backup", "mbstream", "zstd")
    unpack_script = read_script("unpack.sh")
    reserved_port_option = "extra_port"
    has_admin_interface = False
    reload_tls_statements = ("FLUSH SSL",)
    jdbc_url_template = JDBC_URL_TEMPLATE
    engine_options: Mapping[str, object] = {
        # Only InnoDB's tables are copied without blocking writes.
        "enforce_storage_engine": "InnoDB",
        "extra_max_connections": 20,
    }
    tls_verify_options: Mapping[str, object] = {"ssl-verify-server-cert": "ON"}
    # The newer name arrived only in 11.1.
    variable_names: Mapping[str, str] = {"transaction_isolation": "tx_isolation"}

    def program_path(self, name: str) -> Path:
        if name in self.backup_programs and not find_system_program(name):
            raise DriverError(
                f"MariaDB's backups and restores need {name}, which the data plane lacks."
                " A provider must install it (on Debian: apt install mariadb-backup zstd)."
            )
        return require_program(_PROGRAM_NAMES.get(name, name))

    def copy_files(self, layout: EngineLayout, archive: IO[bytes]) -> None:
        login = self.write_client_options(layout, ADMIN_LOGIN, ADMIN_LOGIN, reserved_port(layout))
        self.run_script(layout, read_script("pack.sh"), layout.data_folder(), login, stdout=archive)

    def set_passwords(self, cursor: Cursor, login: EngineLogin) -> None:
        accepted = [password for password in (login.password, login.old_password) if password]
        methods = " OR ".join("mysql_native_password USING PASSWORD(%s)" for _ in accepted)
        cursor.execute(f"ALTER USER %s IDENTIFIED VIA {methods}", [login.username, *accepted])

    def initialise(self, layout: EngineLayout) -> None:
        # Its root logs in only through a socket, and the server has none.
        only_root = ["--auth-root-authentication-method=socket", "--auth-root-socket-user=root"]
        options = [
            "--no-defaults",
            f"--datadir={layout.data_folder()}",
            "--skip-test-db",
            *only_root,
        ]
        environment = layout.environment | {"TMPDIR": str(layout.member_folder(1))}
        run_as_engine_user(
            layout,
            [require_program(_INSTALL_PROGRAM), *options, "--skip-name-resolve"],
            env=environment,
        )
