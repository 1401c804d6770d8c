"""The plans that scenarios use, keyed by the names under which results are reported."""

from dataclasses import dataclass

from chandlery.adapters.tools import find_system_program
from tests.chaos import clients
from tests.conformance.clients import CLASSES
from tests.helpers import manifests


@dataclass(frozen=True)
class Tier:
    class_name: str
    plan: str
    client: type[clients.Client]

    @property
    def missing_programs(self):
        return [name for name in CLASSES[self.class_name][1].needs if not find_system_program(name)]

    def manifest(self, name=None, **spec):
        name = name or manifests.unique(self.class_name)
        return manifests.service(name, self.plan, classRef={"name": self.class_name}, **spec)


POSTGRESQL = {
    "Dev": Tier("postgresql", "postgresql-development", clients.PostgreSqlClient),
    "Production": Tier("postgresql", "postgresql-production", clients.PostgreSqlClient),
    "HA": Tier("postgresql", "postgresql-platform-ha", clients.PostgreSqlClient),
}
OTHER_FAMILIES = {
    "valkey": Tier("valkey", "valkey-development", clients.ValkeyClient),
    "valkey-ha": Tier("valkey-ha", "valkey-production", clients.ValkeyClient),
    "mysql": Tier("mysql", "mysql-development", clients.MySqlClient),
    "mariadb": Tier("mariadb", "mariadb-development", clients.MySqlClient),
    "clickhouse": Tier("clickhouse", "clickhouse-development", clients.ClickHouseClient),
}
TIERS = POSTGRESQL | OTHER_FAMILIES
