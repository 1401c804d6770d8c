import json
import re
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from decimal import Decimal
from pathlib import Path

from pymysql.cursors import Cursor

from adapters.files import tail
from adapters.ports import LOOPBACK
from adapters.tools import Toolset
from contract.kinds.service_status import Credential, Endpoint
from contract.kinds.user import Access
from contract.quantities import MIB, parse_bytes
from runtime.families.mysql import accounts, rows
from runtime.families.mysql.blueprint import (
    BLUEPRINT,
    OWNER,
    OWNER_NAME,
    READ_ONLY,
    READ_WRITE,
    READONLY,
    SETTINGS,
    range_problem,
)
from runtime.families.mysql.client import connect
from runtime.families.shared.credentials import delivered, password
from runtime.families.shared.layout import HOST, Layout
from runtime.families.shared.logins import ADMIN, Login
from runtime.families.shared.server import Command, Figures, Server, Sight, run
from runtime.planes.interface import DriverError, Engine

_RELEASE = "8.4.2"
TOOLS = Toolset(f"mysql-{_RELEASE}", (f"mysql-server=={_RELEASE}", f"mysql-client=={_RELEASE}"))
_ABOUT, _ROWS = "database.json", "rows.sql"
# What is loaded before the rows, and what after.
_DEFINITIONS = {
    "schema.sql": ("--skip-triggers", "--routines", "--events"),
    "triggers.sql": ("--no-create-info", "--triggers"),
}
_SLOW_LOG = "slow.log"


class MySql(Server):
    """MariaDB overrides the attributes, `program` and `initialise`. In the rest they agree."""

    blueprint = BLUEPRINT
    roles = {OWNER: (OWNER_NAME, None), READONLY: (READONLY, Access.READ_ONLY)}  # noqa: RUF012
    backup_format = "mysql-logical-v1"
    ceiling = (1, "Group Replication")
    negotiation = "mysql"
    pinned_release = _RELEASE
    jdbc = "jdbc:mysql://{}?sslMode=VERIFY_IDENTITY"
    own_options: Mapping[str, object] = {
        "mysqlx": "OFF",
        "skip-log-bin": "ON",
        "auto_generate_certs": "OFF",
        # A dump is of one moment only for tables that have transactions.
        "disabled_storage_engines": "MyISAM,ARCHIVE,CSV,MRG_MYISAM,FEDERATED",
    }
    verifying: Mapping[str, object] = {"ssl-mode": "VERIFY_IDENTITY"}
    dump_options: Sequence[str] = ("--set-gtid-purged=OFF",)
    variable_for: Mapping[str, str] = {}
    """Settings that go by another name in SQL."""

    def toolsets(self, engine: Engine) -> Sequence[Toolset]:
        return (TOOLS,)

    def program(self, name: str) -> Path:
        return TOOLS.program(name)

    def initialise(self, layout: Layout) -> None:
        options = [f"--datadir={layout.data()}", f"--tmpdir={layout.member_folder(1)}"]
        run(layout, [self.program("mysqld"), "--no-defaults", "--initialize-insecure", *options])

    def command(self, layout: Layout, ordinal: int, logins: Sequence[Login]) -> Command:
        engine, folder = layout.engine, layout.member_folder(ordinal)
        first = accounts.first_statements(
            layout.database, password(engine, ADMIN), _settings(layout)
        )
        options = {
            **self.own_options,
            **_settings(layout),
            "datadir": layout.data(),
            "tmpdir": layout.own_folder(folder / "tmp"),
            "pid-file": folder / "server.pid",
            "slow_query_log_file": folder / _SLOW_LOG,
            "secure_file_priv": layout.own_folder(folder / "files"),
            "local_infile": "OFF",
            "socket": "",
            "bind-address": LOOPBACK,
            "port": layout.member_port(ordinal),
            "skip-name-resolve": "ON",
            "require_secure_transport": "ON",
            "ssl_ca": layout.config / "ca.crt",
            "ssl_cert": layout.config / "tls.crt",
            "ssl_key": layout.config / "tls.key",
            "init-file": layout.write("first.sql", first),
            "performance_schema": "OFF",
            "event_scheduler": "OFF" if layout.scratch else "ON",
            "innodb_buffer_pool_size": _buffer_pool(layout),
            # Read only at the start, so it tells which size the server began with.
            "report_host": _buffer_pool(layout),
        }
        return [self.program("mysqld"), _option_file(layout, "server", "mysqld", options)]

    def ports(self, layout: Layout) -> dict[str, list[int]]:
        return {each: [layout.member_port(1)] for each in (READ_WRITE, READ_ONLY)}

    def _connect(self, layout: Layout, patience: int | None = 15) -> AbstractContextManager[Cursor]:
        engine = layout.engine
        return connect(
            layout.member_port(1),
            engine.secrets["ca.crt"],
            ADMIN,
            password(engine, ADMIN),
            patience=patience,
        )

    def tend(self, layout: Layout) -> Sight:
        with self._connect(layout) as cursor:
            if not layout.engine.settled:
                self._set_globals(cursor, _settings(layout))
            cursor.execute("SELECT version(), @@report_host")
            [(version, began_with)] = cursor.fetchall()
        return Sight(version.partition("-")[0], needs_restart=began_with != _buffer_pool(layout))

    def _set_globals(self, cursor: Cursor, values: Mapping[str, str]) -> None:
        # A character set and its collation set each other, so only one is given.
        skipped = "character_set_server" if "collation_server" in values else "collation_server"
        for key in SETTINGS["properties"].keys() - {skipped}:
            value: str | Decimal | None = values.get(key)
            if value and str(value).replace(".", "").isdigit():
                value = Decimal(value)
            statement = f"SET GLOBAL {self.variable_for.get(key, key)} = "
            if value is None:
                cursor.execute(statement + "DEFAULT")
            else:
                cursor.execute(statement + "%s", [value])

    def settings_problem(self, layout: Layout) -> str | None:
        """The server reads them as it would at a start, and then only prints its help."""
        values = _settings(layout)
        if out_of_range := range_problem(values):
            return out_of_range
        if not layout.engine.configuration.settings:
            return None
        options = [f"--{key}={value}" for key, value in values.items()]
        trial = ["--no-defaults", f"--datadir={layout.own_folder(layout.root / 'trial')}", *options]
        try:
            run(layout, [self.program("mysqld"), *trial, "--help", "--verbose"], timeout=30)
        except DriverError as error:
            return f"{self.blueprint.title} refuses it: {error}"
        return None

    def apply_logins(self, layout: Layout, logins: Sequence[Login]) -> bool:
        with self._connect(layout) as cursor:
            accounts.apply(cursor, layout.database, logins, self.set_passwords)
        return True

    def set_passwords(self, cursor: Cursor, login: Login) -> None:
        accounts.set_passwords(cursor, login)

    def log_in(self, layout: Layout, username: str, password: str) -> None:
        with connect(layout.member_port(1), layout.engine.secrets["ca.crt"], username, password):
            pass

    def connection(
        self, layout: Layout, credential: Credential, endpoint: Endpoint
    ) -> dict[str, str]:
        address, database = endpoint.addresses[0], layout.database
        return delivered(layout.engine, credential, address, "mysql", f"/{database}") | {
            "database": database,
            "tls": "verify-full",
            "jdbcUrl": self.jdbc.format(f"{address.host}:{address.port}/{database}"),
        }

    def figures(self, layout: Layout, ordinal: int) -> Figures:
        with self._connect(layout) as cursor:
            cursor.execute(
                "SHOW GLOBAL STATUS WHERE variable_name IN ('Threads_connected', 'Questions')"
            )
            status = {name: int(value) for name, value in cursor.fetchall()}
            cursor.execute("SELECT @@max_connections")
            [(most,)] = cursor.fetchall()
        return {
            "connections": (status["Threads_connected"] - 1, most),
            "queries": (status["Questions"], None),
        }

    def more_log(self, layout: Layout, ordinal: int) -> str:
        return tail(layout.member_folder(ordinal) / _SLOW_LOG, 2**15)

    def dump(self, layout: Layout, folder: Path) -> None:
        tool = [*self._client(layout, "mysqldump", ADMIN, ADMIN), *self.dump_options]
        tool += ["--no-data", "--skip-lock-tables", "--no-tablespaces", layout.database]
        with self._connect(layout, patience=None) as cursor:
            columns = rows.hold_still(cursor, layout.database)
            cursor.execute("SELECT @@collation_database")
            [(collation,)] = cursor.fetchall()
            (folder / _ABOUT).write_text(
                json.dumps({"database": layout.database, "collation": collation})
            )
            for name, options in _DEFINITIONS.items():
                with (folder / name).open("wb") as file:
                    run(layout, [*tool, *options], stdout=file)
            with (folder / _ROWS).open("w", encoding="utf-8") as text:
                rows.write(cursor.connection, columns, text)

    def load(self, layout: Layout, backup: Path) -> None:
        """As the owner, and with the client's own commands off: a tenant wrote what is in it."""
        about, new = (
            json.loads((backup / _ABOUT).read_bytes()),
            rows.quoted(layout.database).encode(),
        )
        client = [
            *self._client(layout, "mysql", OWNER_NAME, OWNER),
            "--binary-mode",
            "--comments",
            layout.database,
        ]
        # The two places in which the dump itself spells out the database's name.
        naming = re.compile(
            rb"(?m)(^ALTER DATABASE |\b(?:next|last|set)val\()"
            + rows.quoted(about["database"]).encode()
        )
        before, after = (
            naming.sub(rb"\1" + new, (backup / name).read_bytes()) for name in _DEFINITIONS
        )
        run(
            layout,
            client,
            input=f"ALTER DATABASE COLLATE {about['collation']};\n".encode() + before,
        )
        with (backup / _ROWS).open("rb") as file:
            run(layout, client, stdin=file)
        run(layout, client, input=after)

    def _client(self, layout: Layout, program: str, username: str, role: str) -> Command:
        options = {
            **self.verifying,
            "ssl-ca": layout.config / "ca.crt",
            "host": HOST,
            "protocol": "TCP",
            "port": layout.member_port(1),
            "user": username,
            "password": password(layout.engine, role),
            "default-character-set": "utf8mb4",
            "max_allowed_packet": "1G",
        }
        return [self.program(program), _option_file(layout, program, "client", options)]


def _settings(layout: Layout) -> dict[str, str]:
    ours = {"character_set_server": "utf8mb4", "max_allowed_packet": str(64 * MIB)}
    restoring = (
        {"max_allowed_packet": str(2**30), "slow_query_log": "OFF"} if layout.scratch else {}
    )
    return ours | layout.engine.configuration.settings | restoring


def _buffer_pool(layout: Layout) -> str:
    return f"{max(parse_bytes(layout.engine.configuration.memory) // MIB // 2, 32)}M"


def _option_file(layout: Layout, name: str, section: str, options: Mapping[str, object]) -> str:
    """The argument that makes a program read this file, and no other."""
    text = "".join(f'{key} = "{value}"\n' for key, value in options.items())
    file = layout.write(f"{name}.cnf", f"[{section}]\n{text}")
    return f"--defaults-file={file}"
