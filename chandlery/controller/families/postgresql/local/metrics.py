"""Reads the blueprint's metrics from each member."""

from collections import defaultdict
from contextlib import suppress

import psycopg

from chandlery.adapters.processes import get_process_usage
from chandlery.contract.quantities import parse_bytes, parse_millicores
from chandlery.controller.families.postgresql.local import storage
from chandlery.controller.families.postgresql.local.connection import connect
from chandlery.controller.families.postgresql.local.layout import PostgresqlLayout
from chandlery.controller.planes.interface import MetricReading
from chandlery.controller.planes.local.storage_usage import measure_used_bytes

_MEMBER_METRICS_SQL = """SELECT
    (SELECT count(*) FROM pg_stat_activity
        WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()),
    current_setting('max_connections')::int
        - current_setting('superuser_reserved_connections')::int,
    (SELECT sum(xact_commit + xact_rollback) FROM pg_stat_database WHERE datname <> 'postgres')
"""
_LAG_SQL = """SELECT application_name, greatest(pg_current_wal_lsn() - replay_lsn, 0)
    FROM pg_stat_replication WHERE state = 'streaming' AND NOT pg_is_in_recovery()
"""


def read(layout: PostgresqlLayout) -> dict[str, MetricReading]:
    config = layout.engine.configuration
    readings: dict[str, dict[str, float]] = defaultdict(dict)
    limits: dict[str, float] = {
        "storage": parse_bytes(config.storage),
        "memory": parse_bytes(config.memory),
        "cpu": parse_millicores(config.cpu) / 1000,
    }
    names = {n: layout.member_name(n) for n in layout.existing_members()}
    for ordinal, name in names.items():
        with suppress(psycopg.OperationalError, OSError), connect(layout, ordinal) as connection:
            [(connections, limit, transactions)] = connection.execute(_MEMBER_METRICS_SQL)
            size = measure_used_bytes(layout, ordinal, storage.PROFILE)
            limits["connections"] = limit
            values = {"connections": connections, "transactions": transactions, "storage": size}
            for replica, lag in connection.execute(_LAG_SQL):
                if replica in names.values():
                    readings["lag"][replica] = float(lag)
            pid = (layout.data_folder(ordinal) / "postmaster.pid").read_text("utf-8")
            if usage := get_process_usage(int(pid.partition("\n")[0])):
                values |= {"cpu": usage.cpu_seconds, "memory": usage.memory_bytes}
            for key, value in values.items():
                readings[key][name] = float(value or 0)
    return {key: MetricReading(by_member, limits.get(key)) for key, by_member in readings.items()}
