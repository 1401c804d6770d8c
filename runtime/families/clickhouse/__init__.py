from runtime.families.clickhouse.server import ClickHouse

SERVER = ClickHouse()
