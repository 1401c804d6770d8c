from runtime.families.clickhouse import confinement
from runtime.families.clickhouse.server import ClickHouse

SERVER = ClickHouse()
TOOLS = confinement.TOOLS
