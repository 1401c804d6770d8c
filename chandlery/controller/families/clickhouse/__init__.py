from chandlery.controller.families.clickhouse.local import sandbox
from chandlery.controller.families.clickhouse.local.server import ClickHouseServer

SERVER = ClickHouseServer()
TOOLS = sandbox.TOOLS
