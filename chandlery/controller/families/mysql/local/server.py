import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import IO, Any

from filelock import FileLock
from pymysql.cursors import Cursor

from chandlery.adapters.files import tail
from chandlery.adapters.ports import LOOPBACK
from chandlery.adapters.tools import Toolset
from chandlery.contract.kinds.service_status import Credential, Endpoint
from chandlery.contract.kinds.user import Access
from chandlery.contract.meta import Json
from chandlery.contract.quantities import MIB, parse_bytes
from chandlery.controller.families.mysql import accounts
from chandlery.controller.families.mysql.blueprint import (
    BLUEPRINT,
    OWNER,
    OWNER_NAME,
    READ_ONLY,
    READ_WRITE,
    READONLY,
    SETTINGS,
    range_problem,
)
from chandlery.controller.families.mysql.client import NotListening, Refused, connect
from chandlery.controller.families.mysql.local import memory_tables, time_zones
from chandlery.controller.families.mysql.restore import takeover
from chandlery.controller.families.mysql.restore.definitions import RestoreError
from chandlery.controller.families.mysql.restore.tokens import quoted
from chandlery.controller.families.mysql.scripts import script
from chandlery.controller.planes.credentials import delivered, password
from chandlery.controller.planes.interface import DriverError, Engine
from chandlery.controller.planes.local.layout import HOST, Layout
from chandlery.controller.planes.local.plane import remove_tree
from chandlery.controller.planes.local.server import Command, Figures, Server, Sight, run
from chandlery.controller.planes.logins import ADMIN, Login, logins_of

_RELEASE = "8.4.2"
TOOLS = Toolset(f"mysql-{_RELEASE}", (f"mysql-server=={_RELEASE}", f"mysql-client=={_RELEASE}"))
ARCHIVE = "data.zst"
_ABOUT = "database.json"
# The files of a logical backup, as earlier releases made them, in the order in which they load.
_LOGICAL_FILES = ("schema.sql", "rows.sql", "triggers.sql")
_TIME_ZONES = "time-zones.loaded"
# MySQL says this at its admin port to a tenant whose password is right.
_LACKS_PRIVILEGE = 1227
_SLOW_LOG = "slow.log"


class MySql(Server):
    """MariaDB overrides the attributes and the methods that name MySQL's own programs."""

    blueprint = BLUEPRINT
    roles = {OWNER: (OWNER_NAME, None), READONLY: (READONLY, Access.READ_ONLY)}  # noqa: RUF012
    backup_format = "mysql-clone-v1"
    max_members = (1, "Group Replication")
    tls_negotiation = "mysql"
    pinned_release = _RELEASE
    jdbc_url_template = "jdbc:mysql://{}?sslMode=VERIFY_IDENTITY"
    engine_options: Mapping[str, object] = {
        "mysqlx": "OFF",
        "skip-log-bin": "ON",
        "auto_generate_certs": "OFF",
        "plugin-load-add": "mysql_clone.so",
        "admin_address": LOOPBACK,
        # A clone has the rows of InnoDB tables only.
        "disabled_storage_engines": "MyISAM,ARCHIVE,CSV,MRG_MYISAM,FEDERATED",
    }
    tls_verify_options: Mapping[str, object] = {"ssl-mode": "VERIFY_IDENTITY"}
    reserved_port_option = "admin_port"
    """Opens a port whose connections `max_connections` does not limit."""
    has_admin_interface = True
    """Whether that port has TLS settings of its own, and counts in `Threads_connected`."""
    backup_programs: Sequence[str] = ("zstd",)
    unpack_script = script("unpack.sh")
    variable_names: Mapping[str, str] = {}
    """Settings that go by another name in SQL."""

    def toolsets(self, engine: Engine) -> Sequence[Toolset]:
        return (TOOLS,)

    def program_path(self, name: str) -> Path:
        return TOOLS.program(name)

    def initialise(self, layout: Layout) -> None:
        options = [f"--datadir={layout.data_folder()}", f"--tmpdir={layout.member_folder(1)}"]
        run(
            layout,
            [self.program_path("mysqld"), "--no-defaults", "--initialize-insecure", *options],
        )

    def prepare_command(self, layout: Layout, ordinal: int, logins: Sequence[Login]) -> Command:
        engine, folder = layout.engine, layout.member_folder(ordinal)
        first = accounts.first_statements(
            layout.database, password(engine, ADMIN), _settings(layout)
        )
        keys = {
            "ssl_ca": layout.config_folder / "ca.crt",
            "ssl_cert": layout.config_folder / "tls.crt",
            "ssl_key": layout.config_folder / "tls.key",
        }
        options = {
            **self.engine_options,
            **_settings(layout),
            "datadir": layout.data_folder(),
            "tmpdir": layout.make_engine_folder(folder / "tmp"),
            "pid-file": folder / "server.pid",
            "slow_query_log_file": folder / _SLOW_LOG,
            "secure_file_priv": layout.make_engine_folder(folder / "files"),
            "local_infile": "OFF",
            "socket": "",
            "bind-address": LOOPBACK,
            "port": layout.member_port(ordinal),
            self.reserved_port_option: reserved_port(layout),
            "skip-name-resolve": "ON",
            "require_secure_transport": "ON",
            **keys,
            # Without its own, MySQL's admin port uses the same keys but logs an error.
            **{f"admin_{key}": each for key, each in keys.items() if self.has_admin_interface},
            "init-file": layout.write_config("first.sql", first),
            "performance_schema": "OFF",
            "event_scheduler": "OFF" if layout.scratch_job else "ON",
            "innodb_buffer_pool_size": _buffer_pool(layout),
            # Read only at the start, so it tells which size the server began with.
            "report_host": _buffer_pool(layout),
        }
        return [self.program_path("mysqld"), _option_file(layout, "server", "mysqld", options)]

    def endpoint_ports(self, layout: Layout) -> dict[str, list[int]]:
        return {each: [layout.member_port(1)] for each in (READ_WRITE, READ_ONLY)}

    @contextmanager
    def _connect(
        self, layout: Layout, login: tuple[str, str] | None = None, patience: int | None = 15
    ) -> Iterator[Cursor]:
        """Connects at the reserved port, as the controller unless another login is given."""
        login = login or (ADMIN, password(layout.engine, ADMIN))
        authority = layout.engine.secrets["ca.crt"]
        with ExitStack() as stack:
            try:
                session = connect(reserved_port(layout), authority, *login, timeout=patience)
                cursor = stack.enter_context(session)
            except NotListening:
                # A server that an earlier release started has no such port until it restarts.
                session = connect(layout.member_port(1), authority, *login, timeout=patience)
                cursor = stack.enter_context(session)
            yield cursor

    def reconcile(self, layout: Layout) -> Sight:
        with self._connect(layout) as cursor:
            if not layout.engine.settled:
                self._set_globals(cursor, _settings(layout))
            if layout.read_config(_TIME_ZONES) != time_zones.VERSION:
                time_zones.load(cursor)
                layout.write_config(_TIME_ZONES, time_zones.VERSION)
            cursor.execute(f"SELECT version(), @@report_host, @@{self.reserved_port_option}")
            [(version, *began_with)] = cursor.fetchall()
            connections, limit = self._count_connections(cursor)
        return Sight(
            version.partition("-")[0],
            needs_restart=began_with != [_buffer_pool(layout), reserved_port(layout)],
            at_connection_limit=connections >= limit,
        )

    def _count_connections(self, cursor: Cursor) -> tuple[int, int]:
        """Returns how many other connections count against the limit, and the limit."""
        cursor.execute("SHOW GLOBAL STATUS LIKE 'Threads_connected'")
        [(_, connected)] = cursor.fetchall()
        cursor.execute("SELECT @@max_connections")
        [(limit,)] = cursor.fetchall()
        return int(connected) - self.has_admin_interface, limit

    def _set_globals(self, cursor: Cursor, values: Mapping[str, str]) -> None:
        # A character set and its collation set each other, so only one is given.
        skipped = "character_set_server" if "collation_server" in values else "collation_server"
        for key in SETTINGS["properties"].keys() - {skipped}:
            value: str | Decimal | None = values.get(key)
            if value and str(value).replace(".", "").isdigit():
                value = Decimal(value)
            statement = f"SET GLOBAL {self.variable_names.get(key, key)} = "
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
        trial = [
            "--no-defaults",
            f"--datadir={layout.make_engine_folder(layout.root / 'trial')}",
            *options,
        ]
        try:
            run(layout, [self.program_path("mysqld"), *trial, "--help", "--verbose"], timeout=30)
        except DriverError as error:
            return f"{self.blueprint.title} refuses it: {error}"
        return None

    def inspect(self, layout: Layout) -> Json:
        with self._connect(layout) as cursor:
            cursor.execute("SELECT db FROM mysql.db WHERE user = %s", [OWNER_NAME])
            database = cursor.fetchall()[0][0].replace("\\_", "_")
        return {"parameters": layout.engine.configuration.parameters | {"database": database}}

    def apply_logins(self, layout: Layout, logins: Sequence[Login]) -> bool:
        with self._connect(layout) as cursor:
            accounts.apply(cursor, layout.database, logins, self.set_passwords)
        return True

    def set_passwords(self, cursor: Cursor, login: Login) -> None:
        accounts.set_passwords(cursor, login)

    def log_in(self, layout: Layout, username: str, password: str) -> None:
        """Tries the password at the reserved port, so that it needs no free connection."""
        try:
            with self._connect(layout, (username, password)):
                pass
        except Refused as error:
            if error.code != _LACKS_PRIVILEGE:
                raise

    def connection_values(
        self, layout: Layout, credential: Credential, endpoint: Endpoint
    ) -> dict[str, str]:
        address, database = endpoint.addresses[0], layout.database
        return delivered(layout.engine, credential, address, "mysql", f"/{database}") | {
            "database": database,
            "tls": "verify-full",
            "jdbcUrl": self.jdbc_url_template.format(f"{address.host}:{address.port}/{database}"),
        }

    def read_metrics(self, layout: Layout, ordinal: int) -> Figures:
        with self._connect(layout) as cursor:
            cursor.execute("SHOW GLOBAL STATUS LIKE 'Questions'")
            [(_, questions)] = cursor.fetchall()
            return {
                "connections": self._count_connections(cursor),
                "queries": (int(questions), None),
            }

    def read_extra_log(self, layout: Layout, ordinal: int) -> str:
        return tail(layout.member_folder(ordinal) / _SLOW_LOG, 2**15)

    def write_backup(self, layout: Layout, folder: Path) -> None:
        (folder / _ABOUT).write_text(json.dumps({"database": layout.database}))
        with (folder / ARCHIVE).open("wb") as archive:
            self.copy_files(layout, archive)

    def copy_files(self, layout: Layout, archive: IO[bytes]) -> None:
        """Writes the server's files, as of one moment and compressed."""
        # Outside the member's folder, whose size counts as the service's storage.
        clone = layout.make_engine_folder(layout.root / "cloning") / "data"
        # A server runs one clone at a time.
        with FileLock(layout.root / "cloning.lock"):
            remove_tree(clone)
            try:
                with (
                    self._connect(layout, patience=None) as cursor,
                    memory_tables.saved(cursor, layout.database),
                ):
                    cursor.execute("CLONE LOCAL DATA DIRECTORY %s", [str(clone)])
                self.run_script(layout, script("pack.sh"), clone, stdout=archive)
            finally:
                remove_tree(clone)

    def restore_files(self, layout: Layout, backup: Path) -> None:
        if not (backup / ARCHIVE).exists():
            self.initialise(layout)
            return
        with (backup / ARCHIVE).open("rb") as archive:
            self.run_script(
                layout,
                self.unpack_script,
                layout.make_engine_folder(layout.data_folder()),
                stdin=archive,
            )

    def load_backup(self, layout: Layout, backup: Path) -> None:
        about = json.loads((backup / _ABOUT).read_bytes())
        with self._connect(layout, patience=None) as cursor:
            cursor.execute("SET wait_timeout = 86400")
            if not (backup / ARCHIVE).exists():
                self._load_logical(layout, cursor, backup, about)
            log_in = partial(
                connect, layout.member_port(1), layout.engine.secrets["ca.crt"], timeout=None
            )
            try:
                takeover.take_over(cursor, log_in, OWNER_NAME, about["database"], layout.database)
            except RestoreError as error:
                raise DriverError(str(error)) from error
            logins = logins_of(layout, self.roles)
            accounts.apply(cursor, layout.database, logins, self.set_passwords)

    def _load_logical(
        self, layout: Layout, cursor: Cursor, backup: Path, about: Mapping[str, str]
    ) -> None:
        """Loads it under its own name. As the owner and with the client's own commands off,
        because a tenant wrote what is in it."""
        database = about["database"]
        cursor.execute(f"CREATE DATABASE IF NOT EXISTS {quoted(database)}")
        cursor.execute(f"ALTER DATABASE {quoted(database)} COLLATE {quoted(about['collation'])}")
        cursor.execute(f"GRANT ALL ON {takeover.scope(database)} TO {OWNER_NAME}")
        client: Command = [
            self.program_path("mysql"),
            self.write_client_options(layout, OWNER_NAME, OWNER, layout.member_port(1)),
            *("--binary-mode", "--comments", "--default-character-set=utf8mb4"),
            *("--max-allowed-packet=1G", database),
        ]
        for name in _LOGICAL_FILES:
            with (backup / name).open("rb") as file:
                run(layout, client, stdin=file)

    def run_script(
        self, layout: Layout, text: str, data: Path, *arguments: str | Path, **options: Any
    ) -> None:
        """Runs one of the scripts that Jobs run on Kubernetes too."""
        folders = [str(self.program_path(each).parent) for each in self.backup_programs]
        path = ":".join([*folders, layout.environment["PATH"]])
        environment = layout.environment | {"PATH": path, "DATA": str(data)}
        command = ["bash", "-euo", "pipefail", "-c", text, "bash", *arguments]
        run(layout, command, env=environment, **options)

    def write_client_options(self, layout: Layout, username: str, role: str, port: int) -> str:
        """Returns the argument that makes one of the engine's programs log in."""
        options = {
            **self.tls_verify_options,
            "ssl-ca": layout.config_folder / "ca.crt",
            "host": HOST,
            "protocol": "TCP",
            "port": port,
            "user": username,
            "password": password(layout.engine, role),
        }
        return _option_file(layout, f"client-{role}", "client", options)


def reserved_port(layout: Layout) -> int:
    return layout.port("reserved")


def _settings(layout: Layout) -> dict[str, str]:
    ours = {"character_set_server": "utf8mb4", "max_allowed_packet": str(64 * MIB)}
    restoring = (
        {"max_allowed_packet": str(2**30), "slow_query_log": "OFF"} if layout.scratch_job else {}
    )
    return ours | layout.engine.configuration.settings | restoring


def _buffer_pool(layout: Layout) -> str:
    return f"{max(parse_bytes(layout.engine.configuration.memory) // MIB // 2, 32)}M"


def _option_file(layout: Layout, name: str, section: str, options: Mapping[str, object]) -> str:
    """The argument that makes a program read this file, and no other."""
    text = "".join(f'{key} = "{value}"\n' for key, value in options.items())
    file = layout.write_config(f"{name}.cnf", f"[{section}]\n{text}")
    return f"--defaults-file={file}"
