"""The meters and metrics that several families' blueprints share."""

from collections.abc import Sequence

from chandlery.contract.kinds.blueprint import MetricBlueprint
from chandlery.contract.kinds.common import Meter

METERS = [
    Meter.INSTANCE_HOURS,
    Meter.CPU_HOURS,
    Meter.MEMORY_GIB_HOURS,
    Meter.STORAGE_GIB_HOURS,
    Meter.BACKUP_BYTES,
]
REPLICATION_LAG = MetricBlueprint(key="lag", title="Replication lag", unit="bytes")
QUERIES = MetricBlueprint(key="queries", title="Queries", unit="per-second")
PROCESS_METRICS = [
    MetricBlueprint(key="cpu", title="CPU", unit="cores"),
    MetricBlueprint(key="memory", title="Memory", unit="bytes"),
]


def connections(remedy: str) -> MetricBlueprint:
    return MetricBlueprint(key="connections", title="Connections", unit="count", remedy=remedy)


def without_expansion(local: Sequence[MetricBlueprint]) -> list[MetricBlueprint]:
    """Adapts metrics to a data plane on which the family's storage cannot be expanded."""
    fixed = storage("Remove data, or restore a backup to a larger service.")
    return [fixed if metric.key == fixed.key else metric for metric in local]


def storage(remedy: str) -> MetricBlueprint:
    return MetricBlueprint(key="storage", title="Storage", unit="bytes", remedy=remedy)
