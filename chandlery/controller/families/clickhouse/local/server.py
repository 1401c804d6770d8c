from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from chandlery.adapters.supervisor import Program
from chandlery.adapters.tools import NGINX, Toolset
from chandlery.contract.kinds.service_status import Credential, Endpoint
from chandlery.contract.kinds.user import Access
from chandlery.contract.meta import Json
from chandlery.controller.families.clickhouse import config
from chandlery.controller.families.clickhouse.blueprint import (
    BLUEPRINT,
    OWNER,
    OWNER_NAME,
    READ_WRITE,
    READONLY,
)
from chandlery.controller.families.clickhouse.client import Client, quoted
from chandlery.controller.families.clickhouse.connection import secret_keys
from chandlery.controller.families.clickhouse.local import backups, confinement, proxy, restoring
from chandlery.controller.planes.credentials import password
from chandlery.controller.planes.interface import Engine
from chandlery.controller.planes.local.layout import Layout, member_part
from chandlery.controller.planes.local.server import Command, Figures, Server, Sight, installed
from chandlery.controller.planes.logins import ADMIN, Login


class ClickHouse(Server):
    blueprint = BLUEPRINT
    roles = {OWNER: (OWNER_NAME, None), READONLY: (READONLY, Access.READ_ONLY)}  # noqa: RUF012
    backup_format = "clickhouse-files-v1"
    max_members = (1, "shards or replicas")
    system_programs = ("clickhouse-client", "clickhouse-server")
    debian_packages = "clickhouse-server clickhouse-client"

    @property
    def host_problem(self) -> str | None:
        return confinement.problem()

    def toolsets(self, engine: Engine) -> Sequence[Toolset]:
        return confinement.TOOLS, NGINX

    def prepare_command(self, layout: Layout, ordinal: int, logins: Sequence[Login]) -> Command:
        if (older := layout.config_folder / "config.xml").exists():
            # An older release started it unconfined, on the ports that nginx needs.
            # The driver starts it again.
            layout.plane.supervisor.stop_and_remove([layout.program_name(member_part(ordinal))])
            older.unlink()
        config.write_users(layout, logins)
        server: Command = [
            installed("clickhouse-server"),
            f"--config-file={config.write_server(layout)}",
        ]
        return confinement.confined(layout, server)

    def sidecar_programs(self, layout: Layout) -> list[Program]:
        return [proxy.program(layout)]

    def endpoint_ports(self, layout: Layout) -> dict[str, list[int]]:
        return {READ_WRITE: proxy.ports(layout)}

    def reconcile(self, layout: Layout) -> Sight:
        admin = _client(layout)
        if not layout.engine.settled:
            admin.execute("SYSTEM RELOAD CONFIG")
        admin.execute(f"CREATE DATABASE IF NOT EXISTS {quoted(layout.database)}")
        restoring.fill_memory_tables(replace(admin, timeout=300), layout)
        [(version, sessions, busiest)] = admin.fetch_rows(
            "SELECT version(), (SELECT value FROM system.metrics WHERE metric = 'TCPConnection'),"
            " (SELECT max(queries) FROM (SELECT count() AS queries"
            f" FROM system.processes WHERE user != '{ADMIN}' GROUP BY user))"
        )
        limit = int(layout.engine.configuration.settings.get("max_concurrent_queries_for_user", 0))
        full = (
            proxy.refuses_https(layout, admin)
            or int(sessions) >= config.MOST_CONNECTIONS
            or 0 < limit <= int(busiest or 0)
        )
        return Sight(version, at_connection_limit=full)

    def settings_problem(self, layout: Layout) -> str | None:
        return config.limits_problem(layout.engine.configuration)

    def update_retained_engine(self, layout: Layout, converge: Callable[[], bool]) -> bool:
        return converge()  # It confines the server.

    def inspect(self, layout: Layout) -> Json:
        database, limits = config.read_owner(layout)
        parameters = layout.engine.configuration.parameters | {"database": database}
        return {"parameters": parameters, "settings": limits}

    def apply_logins(self, layout: Layout, logins: Sequence[Login]) -> bool:
        config.write_users(layout, logins)
        admin = _client(layout)
        admin.execute("SYSTEM RELOAD CONFIG")
        if not all(each.enabled for each in logins):
            proxy.close_connections(layout)
            admin.execute(f"KILL QUERY WHERE user != '{ADMIN}' SYNC")
        return True

    def log_in(self, layout: Layout, username: str, password: str) -> None:
        # A query of this table runs even while the login is at its limit of concurrent queries.
        client = replace(_client(layout), username=username, password=password)
        client.execute("SELECT 1 FROM system.processes LIMIT 0")

    def connection_values(
        self, layout: Layout, credential: Credential, endpoint: Endpoint
    ) -> dict[str, str]:
        return secret_keys(layout.engine, credential, *endpoint.addresses)

    def read_metrics(self, layout: Layout, ordinal: int) -> Figures:
        [(connections, queries)] = _client(layout).fetch_rows(
            "SELECT (SELECT sum(value) FROM system.metrics"
            " WHERE metric IN ('TCPConnection', 'HTTPConnection')),"
            " (SELECT sum(value) FROM system.events WHERE event = 'Query')"
        )
        return {
            "connections": (int(connections) - 1, config.MOST_CONNECTIONS),
            "queries": (int(queries), None),
        }

    def write_backup(self, layout: Layout, folder: Path) -> None:
        backups.take(replace(_client(layout), timeout=None), layout, folder)

    def unpack_backup(self, layout: Layout, backup: Path) -> None:
        backups.unpack(layout, backup)

    def load_backup(self, layout: Layout, backup: Path) -> None:
        backups.load(replace(_client(layout), timeout=None), layout, backup)


def _client(layout: Layout) -> Client:
    engine = layout.engine
    return Client(
        layout.port(config.SERVER_HTTPS), engine.secrets["ca.crt"], ADMIN, password(engine, ADMIN)
    )
