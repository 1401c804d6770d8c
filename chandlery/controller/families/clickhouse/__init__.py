from chandlery.controller.families.clickhouse.local import confinement
from chandlery.controller.families.clickhouse.local.server import ClickHouse

SERVER = ClickHouse()
TOOLS = confinement.TOOLS
