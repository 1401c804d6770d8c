from runtime.families.clickhouse import marker
from runtime.families.clickhouse.server import ClickHouse

SERVER = ClickHouse()

__all__ = ["SERVER", "marker"]
