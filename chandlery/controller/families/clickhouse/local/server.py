"""Runs ClickHouse on the local plane, sandboxed and behind nginx."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from chandlery.adapters.dump_transfer import DumpChunks
from chandlery.adapters.supervisor import Program
from chandlery.adapters.tools import NGINX
from chandlery.contract.kinds.service_status import (
    ServiceCredential,
    ServiceEndpoint,
    StorageAccess,
)
from chandlery.contract.kinds.user import UserAccess
from chandlery.contract.meta import Json
from chandlery.controller.families.clickhouse.blueprint import (
    BLUEPRINT,
    OWNER,
    OWNER_USERNAME,
    READ_WRITE,
    READONLY,
)
from chandlery.controller.families.clickhouse.client import ClickHouseClient, quote
from chandlery.controller.families.clickhouse.connection import build_connection_details
from chandlery.controller.families.clickhouse.limits import find_limits_problem
from chandlery.controller.families.clickhouse.local import (
    backups,
    certificate,
    config,
    dump,
    proxy,
    restore,
    sandbox,
    storage,
)
from chandlery.controller.planes.credentials import get_password
from chandlery.controller.planes.interface import MemberLimit
from chandlery.controller.planes.local.layout import EngineLayout, member_part
from chandlery.controller.planes.local.logins import list_logins
from chandlery.controller.planes.local.server import (
    Command,
    MetricValues,
    Server,
    ServerState,
    require_program,
)
from chandlery.controller.planes.logins import ADMIN_LOGIN, EngineLogin


class ClickHouseServer(Server):
    blueprint = BLUEPRINT
    toolsets = (sandbox.TOOLS, NGINX)
    roles = {OWNER: (OWNER_USERNAME, None), READONLY: (READONLY, UserAccess.READ_ONLY)}  # noqa: RUF012
    storage_profile = storage.PROFILE
    backup_format = "clickhouse-files-v1"
    dump_format = dump.DUMP_FORMAT
    max_members = MemberLimit(1, "shards or replicas")
    system_programs = ("clickhouse-client", "clickhouse-server")
    debian_packages = "clickhouse-server clickhouse-client"

    @property
    def host_problem(self) -> str | None:
        return sandbox.find_problem()

    def prepare_command(
        self, layout: EngineLayout, ordinal: int, logins: Sequence[EngineLogin]
    ) -> Command:
        if (older := layout.config_folder / "config.xml").exists():
            # An older release started it unconfined, on the ports that nginx needs.
            # The driver starts it again.
            layout.plane.supervisor.stop_and_remove([layout.program_name(member_part(ordinal))])
            older.unlink()
        config.write_users_config(layout, logins)
        server: Command = [
            require_program("clickhouse-server"),
            f"--config-file={config.write_server_config(layout)}",
        ]
        return sandbox.wrap_command(layout, server)

    def sidecar_programs(self, layout: EngineLayout) -> list[Program]:
        return [proxy.build_program(layout)]

    def endpoint_ports(self, layout: EngineLayout) -> dict[str, list[int]]:
        return {READ_WRITE: proxy.tenant_ports(layout)}

    def reconcile(self, layout: EngineLayout) -> ServerState:
        admin = _admin_client(layout)
        if not layout.engine.converged:
            admin.execute("SYSTEM RELOAD CONFIG")
        admin.execute(f"CREATE DATABASE IF NOT EXISTS {quote(layout.database)}")
        restore.fill_memory_tables(replace(admin, timeout=300), layout)
        [(version, sessions, busiest)] = admin.fetch_rows(
            "SELECT version(), (SELECT value FROM system.metrics WHERE metric = 'TCPConnection'),"
            " (SELECT max(queries) FROM (SELECT count() AS queries"
            f" FROM system.processes WHERE user != '{ADMIN_LOGIN}' GROUP BY user))"
        )
        limit = int(layout.engine.configuration.settings.get("max_concurrent_queries_for_user", 0))
        full = (
            proxy.refuses_https(layout, admin)
            or int(sessions) >= config.MAX_CONNECTIONS
            or 0 < limit <= int(busiest or 0)
        )
        return ServerState(version, at_connection_limit=full)

    def reload_certificate(self, layout: EngineLayout) -> bool:
        return certificate.reload(_admin_client(layout), layout)

    def admit_remote_clients(self, layout: EngineLayout) -> None:
        config.write_users_config(layout, list_logins(layout, self.roles))
        _admin_client(layout).execute("SYSTEM RELOAD CONFIG")

    def settings_problem(self, layout: EngineLayout) -> str | None:
        return find_limits_problem(layout.engine.configuration)

    def update_retained_engine(self, layout: EngineLayout, converge: Callable[[], bool]) -> bool:
        return converge()  # It confines the server.

    def inspect(self, layout: EngineLayout) -> Json:
        database, limits = config.read_owner_config(layout)
        parameters = layout.engine.configuration.parameters | {"database": database}
        return {"parameters": parameters, "settings": limits}

    def apply_logins(self, layout: EngineLayout, logins: Sequence[EngineLogin]) -> bool:
        config.write_users_config(layout, logins)
        admin = _admin_client(layout)
        admin.execute("SYSTEM RELOAD CONFIG")
        if not all(login.enabled for login in logins):
            proxy.close_connections(layout)
            admin.execute(f"KILL QUERY WHERE user != '{ADMIN_LOGIN}' SYNC")
        return True

    def pause_background_writes(self, layout: EngineLayout, access: StorageAccess | None) -> None:
        """Stops merges while it is locked: they also run the mutations that a tenant has queued."""
        verb = "STOP" if access is StorageAccess.LOCKED else "START"
        _admin_client(layout).execute(f"SYSTEM {verb} MERGES")

    def reclaim_storage(self, layout: EngineLayout, access: StorageAccess) -> None:
        storage.remove_frozen_parts(layout)

    def log_in(self, layout: EngineLayout, username: str, password: str) -> None:
        # A query of this table runs even while the login is at its limit of concurrent queries.
        client = replace(_admin_client(layout), username=username, password=password)
        client.execute("SELECT 1 FROM system.processes LIMIT 0")

    def connection_values(
        self, layout: EngineLayout, credential: ServiceCredential, endpoint: ServiceEndpoint
    ) -> dict[str, str]:
        return build_connection_details(layout.engine, credential, *endpoint.addresses)

    def read_metrics(self, layout: EngineLayout, ordinal: int) -> MetricValues:
        [(connections, queries)] = _admin_client(layout).fetch_rows(
            "SELECT (SELECT sum(value) FROM system.metrics"
            " WHERE metric IN ('TCPConnection', 'HTTPConnection')),"
            " (SELECT sum(value) FROM system.events WHERE event = 'Query')"
        )
        return {
            "connections": (int(connections) - 1, config.MAX_CONNECTIONS),
            "queries": (int(queries), None),
        }

    def write_backup(self, layout: EngineLayout, folder: Path) -> None:
        backups.take_backup(replace(_admin_client(layout), timeout=None), layout, folder)

    def stream_dump(self, layout: EngineLayout) -> DumpChunks:
        password = get_password(layout.engine, OWNER)
        owner = replace(_admin_client(layout), username=OWNER_USERNAME, password=password)
        return dump.stream_archive(layout, owner)

    def unpack_backup(self, layout: EngineLayout, backup: Path) -> None:
        backups.unpack(layout, backup)

    def load_backup(self, layout: EngineLayout, backup: Path) -> None:
        backups.load(replace(_admin_client(layout), timeout=None), layout, backup)


def _admin_client(layout: EngineLayout) -> ClickHouseClient:
    engine = layout.engine
    return ClickHouseClient(
        layout.port(config.SERVER_HTTPS_PORT_NAME),
        engine.secrets["ca.crt"],
        ADMIN_LOGIN,
        get_password(engine, ADMIN_LOGIN),
    )
