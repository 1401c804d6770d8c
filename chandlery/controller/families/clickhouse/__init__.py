from chandlery.controller.families.clickhouse.local import confinement
from chandlery.controller.families.clickhouse.local.server import ClickHouseServer

SERVER = ClickHouseServer()
TOOLS = confinement.TOOLS
