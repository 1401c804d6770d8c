from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from contract.kinds.service_status import Credential, Endpoint
from contract.kinds.user import Access
from runtime.families.clickhouse import config, copies
from runtime.families.clickhouse.blueprint import BLUEPRINT, OWNER, OWNER_NAME, READ_WRITE, READONLY
from runtime.families.clickhouse.client import Client, quoted
from runtime.families.clickhouse.connection import secret_keys
from runtime.families.shared.credentials import password
from runtime.families.shared.layout import Layout
from runtime.families.shared.logins import ADMIN, Login
from runtime.families.shared.server import Command, Figures, Server, Sight, installed

_SESSIONS_ENDED = "sessions-ended"


class ClickHouse(Server):
    blueprint = BLUEPRINT
    roles = {OWNER: (OWNER_NAME, None), READONLY: (READONLY, Access.READ_ONLY)}  # noqa: RUF012
    backup_format = "clickhouse-native-v1"
    ceiling = (1, "shards or replicas")
    system_programs = ("clickhouse-client", "clickhouse-server")
    packages = "clickhouse-server clickhouse-client"

    def command(self, layout: Layout, ordinal: int, logins: Sequence[Login]) -> Command:
        config.write_users(layout, logins)
        return [installed("clickhouse-server"), f"--config-file={config.write_server(layout)}"]

    def ports(self, layout: Layout) -> dict[str, list[int]]:
        return {READ_WRITE: [layout.member_port(1), layout.port(config.HTTPS)]}

    def tend(self, layout: Layout) -> Sight:
        admin = _client(layout)
        if not layout.engine.settled:
            admin.run("SYSTEM RELOAD CONFIG")
        admin.run(f"CREATE DATABASE IF NOT EXISTS {quoted(layout.database)}")
        return Sight(admin.rows("SELECT version()")[0][0])

    def settings_problem(self, layout: Layout) -> str | None:
        return config.limits_problem(layout.engine.configuration)

    def apply_logins(self, layout: Layout, logins: Sequence[Login]) -> bool:
        config.write_users(layout, logins)
        admin, closing = _client(layout), not all(each.enabled for each in logins)
        admin.run("SYSTEM RELOAD CONFIG")
        # Only a restart ends its sessions. It starts again by itself.
        if layout.rewrite(_SESSIONS_ENDED, str(closing)) and closing:
            admin.run("SYSTEM SHUTDOWN")
        return True

    def log_in(self, layout: Layout, username: str, password: str) -> None:
        replace(_client(layout), username=username, password=password).run("SELECT 1")

    def connection(
        self, layout: Layout, credential: Credential, endpoint: Endpoint
    ) -> dict[str, str]:
        return secret_keys(layout.engine, credential, *endpoint.addresses)

    def figures(self, layout: Layout, ordinal: int) -> Figures:
        [(connections, queries)] = _client(layout).rows(
            "SELECT (SELECT sum(value) FROM system.metrics"
            " WHERE metric IN ('TCPConnection', 'HTTPConnection')),"
            " (SELECT sum(value) FROM system.events WHERE event = 'Query')"
        )
        return {
            "connections": (int(connections) - 1, config.MOST_CONNECTIONS),
            "queries": (int(queries), None),
        }

    def dump(self, layout: Layout, folder: Path) -> None:
        copies.dump(replace(_client(layout), patience=None), layout.database, folder)

    def load(self, layout: Layout, backup: Path) -> None:
        self.tend(layout)
        admin = replace(_client(layout), patience=None)
        owner = replace(admin, username=OWNER_NAME, password=password(layout.engine, OWNER))
        copies.load(admin, owner, layout.database, backup)


def _client(layout: Layout) -> Client:
    engine = layout.engine
    return Client(
        layout.port(config.HTTPS), engine.secrets["ca.crt"], ADMIN, password(engine, ADMIN)
    )
