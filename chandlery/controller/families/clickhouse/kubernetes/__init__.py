from chandlery.controller.families.clickhouse.kubernetes.workload import ClickHouseWorkload

WORKLOAD = ClickHouseWorkload()
