"""Runs one MySQL server on the local data plane: its options, logins, backups and restores."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from decimal import Decimal
from functools import partial
from pathlib import Path
from typing import IO, Any

from filelock import FileLock
from pymysql.cursors import Cursor

from chandlery.adapters.dump_transfer import DumpChunks
from chandlery.adapters.files import read_tail
from chandlery.adapters.ports import LOOPBACK
from chandlery.adapters.tools import Toolset
from chandlery.contract.kinds.service_status import (
    ServiceCredential,
    ServiceEndpoint,
    StorageAccess,
)
from chandlery.contract.kinds.user import UserAccess
from chandlery.contract.meta import Json
from chandlery.contract.quantities import MIB
from chandlery.controller.families.mysql.blueprint import (
    BACKUP_FORMAT,
    BLUEPRINT,
    JDBC_URL_TEMPLATE,
    OWNER,
    OWNER_USERNAME,
    READ_ONLY,
    READ_WRITE,
    READONLY,
    SETTING_RANGES,
    SETTINGS_SCHEMA,
)
from chandlery.controller.families.mysql.client import LoginRefusedError, NotListeningError, connect
from chandlery.controller.families.mysql.connection import build_connection_details
from chandlery.controller.families.mysql.local import (
    accounts,
    dump,
    memory_tables,
    storage,
    time_zones,
)
from chandlery.controller.families.mysql.option_file import buffer_pool_size, format_options
from chandlery.controller.families.mysql.restore import takeover
from chandlery.controller.families.mysql.restore.definitions import MySqlRestoreError
from chandlery.controller.families.mysql.restore.tokens import quote_identifier
from chandlery.controller.families.mysql.scripts import read_script
from chandlery.controller.families.shared.schemas import find_range_problem
from chandlery.controller.planes.credentials import get_password
from chandlery.controller.planes.interface import DriverError, MemberLimit
from chandlery.controller.planes.local.dump_process import stream_output
from chandlery.controller.planes.local.layout import HOST, EngineLayout
from chandlery.controller.planes.local.logins import list_logins
from chandlery.controller.planes.local.plane import remove_tree
from chandlery.controller.planes.local.public_proxy import REMOTE_CLIENT_ADDRESS
from chandlery.controller.planes.local.server import (
    Command,
    MetricValues,
    Server,
    ServerState,
    run_as_engine_user,
)
from chandlery.controller.planes.logins import ADMIN_LOGIN, EngineLogin

_RELEASE = "8.4.2"
TOOLS = Toolset(f"mysql-{_RELEASE}", (f"mysql-server=={_RELEASE}", f"mysql-client=={_RELEASE}"))
ARCHIVE_FILE = "data.zst"
_METADATA_FILE = "database.json"
# The files of a logical backup, as earlier releases made them, in the order in which they load.
_LOGICAL_FILES = ("schema.sql", "rows.sql", "triggers.sql")
_TIME_ZONES_VERSION_FILE = "time-zones.loaded"
# MySQL returns this at its admin port to a tenant whose password is right.
_MISSING_PRIVILEGE_ERROR = 1227


class MySqlServer(Server):
    """MariaDB overrides the attributes and the methods that name MySQL's own programs."""

    blueprint = BLUEPRINT
    toolsets: Sequence[Toolset] = (TOOLS,)
    roles = {OWNER: (OWNER_USERNAME, None), READONLY: (READONLY, UserAccess.READ_ONLY)}  # noqa: RUF012
    storage_profile = storage.PROFILE
    backup_format = BACKUP_FORMAT
    dump_format = dump.build_dump_format("mysql")
    dump_command: Sequence[str] = ("mysqldump", "--set-gtid-purged=OFF")
    max_members = MemberLimit(1, "Group Replication")
    tls_negotiation = "mysql"
    pinned_release = _RELEASE
    jdbc_url_template = JDBC_URL_TEMPLATE
    engine_options: Mapping[str, object] = {
        "mysqlx": "OFF",
        "skip-log-bin": "ON",
        "auto_generate_certs": "OFF",
        "plugin-load-add": "mysql_clone.so",
        "admin_address": LOOPBACK,
        # By default two gigabytes of old undo logs would stay, and count as storage.
        "innodb_max_undo_log_size": 32 * MIB,
        # A clone has the rows of InnoDB tables only.
        "disabled_storage_engines": "MyISAM,ARCHIVE,CSV,MRG_MYISAM,FEDERATED",
    }
    tls_verify_options: Mapping[str, object] = {"ssl-mode": "VERIFY_IDENTITY"}
    reserved_port_option = "admin_port"
    """The option that opens a port whose connections `max_connections` does not limit."""
    has_admin_interface = True
    """Whether that port has TLS settings of its own, and counts in `Threads_connected`."""
    reload_tls_statements: Sequence[str] = (
        "ALTER INSTANCE RELOAD TLS",
        "ALTER INSTANCE RELOAD TLS FOR CHANNEL mysql_admin",
    )
    backup_programs: Sequence[str] = ("zstd",)
    unpack_script = read_script("unpack.sh")
    variable_names: Mapping[str, str] = {}
    """Settings that go by another name in SQL."""

    def program_path(self, name: str) -> Path:
        return TOOLS.program(name)

    def initialise(self, layout: EngineLayout) -> None:
        options = [f"--datadir={layout.data_folder()}", f"--tmpdir={layout.member_folder(1)}"]
        run_as_engine_user(
            layout,
            [self.program_path("mysqld"), "--no-defaults", "--initialize-insecure", *options],
        )

    def prepare_command(
        self, layout: EngineLayout, ordinal: int, logins: Sequence[EngineLogin]
    ) -> Command:
        engine, folder = layout.engine, layout.member_folder(ordinal)
        pool_size = buffer_pool_size(engine.configuration.memory)
        init_sql = accounts.build_init_sql(
            layout.database, get_password(engine, ADMIN_LOGIN), _effective_settings(layout)
        )
        tls_files = {
            "ssl_ca": layout.config_folder / "ca.crt",
            "ssl_cert": layout.config_folder / "tls.crt",
            "ssl_key": layout.config_folder / "tls.key",
        }
        options = {
            **self.engine_options,
            **_effective_settings(layout),
            "datadir": layout.data_folder(),
            "tmpdir": layout.make_engine_folder(folder / "tmp"),
            "pid-file": folder / storage.PID_FILE,
            "slow_query_log_file": folder / storage.SLOW_LOG_FILE,
            "secure_file_priv": layout.make_engine_folder(folder / "files"),
            "local_infile": "OFF",
            "socket": "",
            "bind-address": LOOPBACK,
            "port": layout.member_port(ordinal),
            self.reserved_port_option: reserved_port(layout),
            "skip-name-resolve": "ON",
            "require_secure_transport": "ON",
            **tls_files,
            # Without its own, MySQL's admin port uses the same keys but logs an error.
            **{f"admin_{key}": path for key, path in tls_files.items() if self.has_admin_interface},
            "init-file": layout.write_config("first.sql", init_sql),
            "performance_schema": "OFF",
            "event_scheduler": "OFF" if layout.scratch_job else "ON",
            "innodb_buffer_pool_size": pool_size,
            # Read only at the start, so it tells which size the server began with.
            "report_host": pool_size,
        }
        return [
            self.program_path("mysqld"),
            _write_option_file(layout, "server", "mysqld", options),
        ]

    def endpoint_ports(self, layout: EngineLayout) -> dict[str, list[int]]:
        return {name: [layout.member_port(1)] for name in (READ_WRITE, READ_ONLY)}

    @contextmanager
    def _connect(
        self, layout: EngineLayout, login: tuple[str, str] | None = None, timeout: int | None = 15
    ) -> Iterator[Cursor]:
        """Connects at the reserved port, as the controller unless another login is given."""
        login = login or (ADMIN_LOGIN, get_password(layout.engine, ADMIN_LOGIN))
        ca_certificate = layout.engine.secrets["ca.crt"]
        with ExitStack() as stack:
            try:
                session = connect(reserved_port(layout), ca_certificate, *login, timeout=timeout)
                cursor = stack.enter_context(session)
            except NotListeningError:
                # A server that an earlier release started has no such port until it restarts.
                session = connect(layout.member_port(1), ca_certificate, *login, timeout=timeout)
                cursor = stack.enter_context(session)
            yield cursor

    def reconcile(self, layout: EngineLayout) -> ServerState:
        with self._connect(layout) as cursor:
            if not layout.engine.converged:
                self._set_globals(cursor, _effective_settings(layout))
            if layout.read_config(_TIME_ZONES_VERSION_FILE) != time_zones.VERSION:
                time_zones.load(cursor)
                layout.write_config(_TIME_ZONES_VERSION_FILE, time_zones.VERSION)
            cursor.execute(f"SELECT version(), @@report_host, @@{self.reserved_port_option}")
            [(version, *started_with)] = cursor.fetchall()
            connections, limit = self._count_connections(cursor)
        pool_size = buffer_pool_size(layout.engine.configuration.memory)
        return ServerState(
            version.partition("-")[0],
            needs_restart=started_with != [pool_size, reserved_port(layout)],
            at_connection_limit=connections >= limit,
        )

    def reload_certificate(self, layout: EngineLayout) -> bool:
        with self._connect(layout) as cursor:
            for statement in self.reload_tls_statements:
                cursor.execute(statement)
        return True

    def admit_remote_clients(self, layout: EngineLayout) -> None:
        """Adds a locked account. The server prefers it to the controller's, which has no host."""
        with self._connect(layout) as cursor:
            cursor.execute(
                "CREATE USER IF NOT EXISTS %s@%s ACCOUNT LOCK", [ADMIN_LOGIN, REMOTE_CLIENT_ADDRESS]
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
        for key in SETTINGS_SCHEMA["properties"].keys() - {skipped}:
            value: str | Decimal | None = values.get(key)
            if value and str(value).replace(".", "").isdigit():
                value = Decimal(value)
            statement = f"SET GLOBAL {self.variable_names.get(key, key)} = "
            if value is None:
                cursor.execute(statement + "DEFAULT")
            else:
                cursor.execute(statement + "%s", [value])

    def settings_problem(self, layout: EngineLayout) -> str | None:
        """Validates the settings in a dry run: the server parses them and only prints its help."""
        values = _effective_settings(layout)
        if out_of_range := find_range_problem(values, SETTING_RANGES):
            return out_of_range
        if not layout.engine.configuration.settings:
            return None
        options = [f"--{key}={value}" for key, value in values.items()]
        arguments = [
            "--no-defaults",
            f"--datadir={layout.make_engine_folder(layout.root / 'trial')}",
            *options,
        ]
        try:
            run_as_engine_user(
                layout, [self.program_path("mysqld"), *arguments, "--help", "--verbose"], timeout=30
            )
        except DriverError as error:
            return f"{self.blueprint.title} refuses the settings: {error}"
        return None

    def inspect(self, layout: EngineLayout) -> Json:
        with self._connect(layout) as cursor:
            cursor.execute("SELECT db FROM mysql.db WHERE user = %s", [OWNER_USERNAME])
            database = cursor.fetchall()[0][0].replace("\\_", "_")
        return {"parameters": layout.engine.configuration.parameters | {"database": database}}

    def apply_logins(self, layout: EngineLayout, logins: Sequence[EngineLogin]) -> bool:
        with self._connect(layout) as cursor:
            accounts.apply_logins(cursor, layout.database, logins, self.set_passwords)
        return True

    def pause_background_writes(self, layout: EngineLayout, access: StorageAccess | None) -> None:
        with self._connect(layout) as cursor:
            cursor.execute("SET GLOBAL event_scheduler = %s", ["OFF" if access else "ON"])

    def reclaim_storage(self, layout: EngineLayout, access: StorageAccess) -> None:
        storage.reclaim(layout, access)

    def set_passwords(self, cursor: Cursor, login: EngineLogin) -> None:
        accounts.set_passwords(cursor, login)

    def log_in(self, layout: EngineLayout, username: str, password: str) -> None:
        """Tries the password at the reserved port, so that it needs no free connection."""
        try:
            with self._connect(layout, (username, password)):
                pass
        except LoginRefusedError as error:
            if error.code != _MISSING_PRIVILEGE_ERROR:
                raise

    def connection_values(
        self, layout: EngineLayout, credential: ServiceCredential, endpoint: ServiceEndpoint
    ) -> dict[str, str]:
        return build_connection_details(layout.engine, credential, endpoint, self.jdbc_url_template)

    def read_metrics(self, layout: EngineLayout, ordinal: int) -> MetricValues:
        with self._connect(layout) as cursor:
            cursor.execute("SHOW GLOBAL STATUS LIKE 'Questions'")
            [(_, questions)] = cursor.fetchall()
            return {
                "connections": self._count_connections(cursor),
                "queries": (int(questions), None),
            }

    def read_extra_log(self, layout: EngineLayout, ordinal: int) -> str:
        return read_tail(layout.member_folder(ordinal) / storage.SLOW_LOG_FILE, 2**15)

    def write_backup(self, layout: EngineLayout, folder: Path) -> None:
        (folder / _METADATA_FILE).write_text(json.dumps({"database": layout.database}))
        with (folder / ARCHIVE_FILE).open("wb") as archive:
            self.copy_files(layout, archive)

    def copy_files(self, layout: EngineLayout, archive: IO[bytes]) -> None:
        """Writes a consistent, compressed snapshot of the server's files."""
        # Outside the member's folder, whose size counts as the service's storage.
        clone = layout.make_engine_folder(layout.root / "cloning") / "data"
        # A server runs one clone at a time.
        with FileLock(layout.root / "cloning.lock", mode=0o600):
            remove_tree(clone)
            try:
                with (
                    self._connect(layout, timeout=None) as cursor,
                    memory_tables.copy_to_innodb(cursor, layout.database),
                ):
                    cursor.execute("CLONE LOCAL DATA DIRECTORY %s", [str(clone)])
                self.run_script(layout, read_script("pack.sh"), clone, stdout=archive)
            finally:
                remove_tree(clone)

    def stream_dump(self, layout: EngineLayout) -> DumpChunks:
        program, *options = self.dump_command
        command: Command = [
            self.program_path(program),
            self.write_client_options(layout, OWNER_USERNAME, OWNER, layout.member_port(1)),
            *(*dump.DUMP_OPTIONS, *options, "--", layout.database),
        ]
        return dump.replace_definers(stream_output(layout, command))

    def restore_files(self, layout: EngineLayout, backup: Path) -> None:
        if not (backup / ARCHIVE_FILE).exists():
            self.initialise(layout)
            return
        with (backup / ARCHIVE_FILE).open("rb") as archive:
            self.run_script(
                layout,
                self.unpack_script,
                layout.make_engine_folder(layout.data_folder()),
                stdin=archive,
            )

    def load_backup(self, layout: EngineLayout, backup: Path) -> None:
        metadata = json.loads((backup / _METADATA_FILE).read_bytes())
        with self._connect(layout, timeout=None) as cursor:
            cursor.execute("SET wait_timeout = 86400")
            if not (backup / ARCHIVE_FILE).exists():
                self._load_logical(layout, cursor, backup, metadata)
            log_in = partial(
                connect, layout.member_port(1), layout.engine.secrets["ca.crt"], timeout=None
            )
            try:
                takeover.take_over(
                    cursor, log_in, OWNER_USERNAME, metadata["database"], layout.database
                )
            except MySqlRestoreError as error:
                raise DriverError(str(error)) from error
            logins = list_logins(layout, self.roles)
            accounts.apply_logins(cursor, layout.database, logins, self.set_passwords)

    def _load_logical(
        self, layout: EngineLayout, cursor: Cursor, backup: Path, metadata: Mapping[str, str]
    ) -> None:
        """Loads a logical backup under its original database name. A tenant wrote its contents, so
        it runs as the owner and with the client's own commands turned off."""
        database = metadata["database"]
        cursor.execute(f"CREATE DATABASE IF NOT EXISTS {quote_identifier(database)}")
        cursor.execute(
            f"ALTER DATABASE {quote_identifier(database)}"
            f" COLLATE {quote_identifier(metadata['collation'])}"
        )
        cursor.execute(f"GRANT ALL ON {takeover.grant_scope(database)} TO {OWNER_USERNAME}")
        client: Command = [
            self.program_path("mysql"),
            self.write_client_options(layout, OWNER_USERNAME, OWNER, layout.member_port(1)),
            *("--binary-mode", "--comments", "--default-character-set=utf8mb4"),
            *("--max-allowed-packet=1G", database),
        ]
        for name in _LOGICAL_FILES:
            with (backup / name).open("rb") as file:
                run_as_engine_user(layout, client, stdin=file)

    def run_script(
        self, layout: EngineLayout, text: str, data: Path, *arguments: str | Path, **options: Any
    ) -> None:
        """Runs one of the scripts that Jobs run on Kubernetes too."""
        folders = [str(self.program_path(name).parent) for name in self.backup_programs]
        path = ":".join([*folders, layout.environment["PATH"]])
        environment = layout.environment | {"PATH": path, "DATA": str(data)}
        command = ["bash", "-euo", "pipefail", "-c", text, "bash", *arguments]
        run_as_engine_user(layout, command, env=environment, **options)

    def write_client_options(
        self, layout: EngineLayout, username: str, role: str, port: int
    ) -> str:
        """Returns the argument that makes one of the engine's programs log in."""
        options = {
            **self.tls_verify_options,
            "ssl-ca": layout.config_folder / "ca.crt",
            "host": HOST,
            "protocol": "TCP",
            "port": port,
            "user": username,
            "password": get_password(layout.engine, role),
        }
        return _write_option_file(layout, f"client-{role}", "client", options)


def reserved_port(layout: EngineLayout) -> int:
    return layout.port("reserved")


def _effective_settings(layout: EngineLayout) -> dict[str, str]:
    defaults = {"character_set_server": "utf8mb4", "max_allowed_packet": str(64 * MIB)}
    restoring = (
        {"max_allowed_packet": str(2**30), "slow_query_log": "OFF"} if layout.scratch_job else {}
    )
    return defaults | layout.engine.configuration.settings | restoring


def _write_option_file(
    layout: EngineLayout, name: str, section: str, options: Mapping[str, object]
) -> str:
    """Writes an option file, and returns the argument that makes a program read only that file."""
    file = layout.write_config(f"{name}.cnf", format_options(section, options))
    return f"--defaults-file={file}"
