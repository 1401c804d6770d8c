from runtime.families.clickhouse.kubernetes.workload import ClickHouseWorkload

WORKLOAD = ClickHouseWorkload()
