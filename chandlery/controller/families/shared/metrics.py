from chandlery.contract.kinds.blueprint import Metric
from chandlery.contract.kinds.common import Meter

METERS = [
    Meter.INSTANCE_HOURS,
    Meter.CPU_HOURS,
    Meter.MEMORY_GIB_HOURS,
    Meter.STORAGE_GIB_HOURS,
    Meter.BACKUP_BYTES,
]
LAG = Metric(key="lag", title="Replication lag", unit="bytes")
QUERIES = Metric(key="queries", title="Queries", unit="per-second")
OF_THE_PROCESS = [
    Metric(key="cpu", title="CPU", unit="cores"),
    Metric(key="memory", title="Memory", unit="bytes"),
]


def connections(remedy: str) -> Metric:
    return Metric(key="connections", title="Connections", unit="count", remedy=remedy)


def storage(remedy: str) -> Metric:
    return Metric(key="storage", title="Storage", unit="bytes", remedy=remedy)
